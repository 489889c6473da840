package shard

import (
	"testing"

	"github.com/triage/triage/engine/internal/outcome"
)

func TestShardsKeepBytesThatAreNotUTF8(t *testing.T) {
	const source = "caf\xe9.log"
	stored := Shard{Index: 1, Count: 1}
	stored.Records = []*outcome.Record{{Source: source}, {Source: rawPrefix}}
	data, err := stored.Encode()
	if err != nil {
		t.Fatal(err)
	}
	s, err := Decode([]byte(`{"shard":` + string(data) + "}"))
	if err != nil || s.Records[0].Source != source || s.Records[1].Source != rawPrefix {
		t.Errorf("%s: %v", data, err)
	}
}
