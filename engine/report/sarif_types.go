package report

import (
	"github.com/triage/triage/engine"
)

// The part of SARIF 2.1.0 that is written. The names are the specification's.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  struct {
		Summary engine.Summary `json:"summary"`
	} `json:"properties"`
}

type sarifDriver struct {
	Name           string      `json:"name"`
	Version        string      `json:"version,omitzero"`
	InformationURI string      `json:"informationUri"`
	Rules          []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID                   string       `json:"id"`
	ShortDescription     sarifMessage `json:"shortDescription"`
	FullDescription      sarifMessage `json:"fullDescription"`
	Help                 sarifMessage `json:"help"`
	DefaultConfiguration struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
	Properties struct {
		Tags []string `json:"tags,omitempty"`
	} `json:"properties,omitempty"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool                `json:"executionSuccessful"`
	Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level     string          `json:"level"`
	Message   sarifMessage    `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifResult struct {
	RuleID              string            `json:"ruleId"`
	RuleIndex           int               `json:"ruleIndex"`
	Level               string            `json:"level"`
	Message             sarifMessage      `json:"message"`
	Locations           []sarifLocation   `json:"locations"`
	RelatedLocations    []sarifLocation   `json:"relatedLocations,omitempty"`
	Stacks              []sarifStack      `json:"stacks,omitempty"`
	Fingerprints        sarifFingerprints `json:"fingerprints"`
	PartialFingerprints sarifFingerprints `json:"partialFingerprints"`
	BaselineState       string            `json:"baselineState"`
	OccurrenceCount     int               `json:"occurrenceCount,omitzero"`
	WorkItemURIs        []string          `json:"workItemUris,omitempty"`
	Properties          sarifProperties   `json:"properties"`
}

type sarifFingerprints struct {
	Triage   string `json:"triage/v1"`
	LineHash string `json:"primaryLocationLineHash,omitzero"`
}

type sarifProperties struct {
	Variant   string        `json:"variant,omitzero"`
	Trend     engine.Trend  `json:"trend,omitzero"`
	FirstSeen string        `json:"firstSeen,omitzero"`
	LastSeen  string        `json:"lastSeen,omitzero"`
	Status    engine.Status `json:"status"`
	Signature string        `json:"signature,omitzero"`
	Source    string        `json:"source,omitzero"`
	Thread    string        `json:"thread,omitzero"`
	Issue     string        `json:"issue,omitzero"`
	Advice    string        `json:"advice,omitzero"`
	Owner     string        `json:"owner,omitzero"`
	Tags      []string      `json:"tags,omitempty"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical sarifPhysical  `json:"physicalLocation,omitzero"`
	Logical  []sarifLogical `json:"logicalLocations,omitempty"`
	Message  sarifMessage   `json:"message,omitzero"`
}

type sarifPhysical struct {
	Artifact struct {
		URI string `json:"uri"`
	} `json:"artifactLocation"`
	Region struct {
		StartLine int `json:"startLine"`
	} `json:"region,omitzero"`
}

type sarifLogical struct {
	FullyQualifiedName string `json:"fullyQualifiedName"`
	Kind               string `json:"kind"`
}

type sarifStack struct {
	Message sarifMessage `json:"message"`
	Frames  []sarifFrame `json:"frames"`
}

type sarifFrame struct {
	Location sarifLocation `json:"location"`
	Module   string        `json:"module,omitzero"`
}
