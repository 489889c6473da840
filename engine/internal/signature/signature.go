// Package signature reduces a walk to the few facts that identify its bug.
//
// A signature reads "head @ frame < caller < caller". Its fingerprint is stored
// in users' baselines, so any change to what a walk yields needs a new version
// prefix and a migration; the golden test holds that line.
//
// kinds.go chooses the facts by the kind of failure, with crash.go, deadlock.go and exit.go for
// three of the kinds. frames.go picks frames, by their owner (owner.go, libraries.go and the
// users' selection.go), and names.go takes out of a name what changes between runs.
// explain.go says why each frame was picked, and near.go compares two signatures.
package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/variant"
	"github.com/triage/triage/native"
)

const (
	prefix = "v1:"
	// oncePrefix marks a fingerprint that stands for one report, not for a bug.
	oncePrefix = "v1:once-"
	hashBytes  = 10

	headSeparator  = " @ "
	frameSeparator = " < "
)

// A Signer signs walks. The zero value uses the built-in idea of whose code is whose.
type Signer struct {
	app, skip selection
	// Secrets is what variants must not show, beside the built-in kinds.
	Secrets *mask.Masker
}

// A key is a signature before it is written out.
type key struct {
	head   string
	frames []string
	// thin says that unrelated bugs could have this key.
	thin bool
}

func (k key) appendTo(text []byte) []byte {
	text = append(text, k.head...)
	separator := headSeparator
	for _, frame := range k.frames {
		text = append(append(text, separator...), frame...)
		separator = frameSeparator
	}
	return text
}

type signing struct{ signature, fingerprint string }

// recent holds signatures by their hash. A log repeats a few, and SHA-256 is slow beside a look-up.
// One is kept only when it comes again, so that a run of distinct walks pays little.
var (
	recent [1 << 12]struct {
		hash atomic.Uint64
		kept atomic.Pointer[signing]
	}
	recentSeed = maphash.MakeSeed()
)

func (k key) signed() signing {
	const longest = 1024
	text := k.appendTo(make([]byte, 0, longest))
	hash := maphash.Bytes(recentSeed, text)
	slot := &recent[hash%uint64(len(recent))]
	isRepeat := slot.hash.Load() == hash
	if kept := slot.kept.Load(); isRepeat && kept != nil && kept.signature == string(text) {
		return *kept
	}
	signature := string(text)
	fingerprint := Fingerprint(signature)
	slot.hash.Store(hash)
	if isRepeat && len(text) <= longest {
		slot.kept.Store(&signing{signature, fingerprint})
	}
	return signing{signature, fingerprint}
}

// Sign sets InApp on every frame, and Signature, Fingerprint and Variant on every walk.
// A walk with too little evidence gets no fingerprint.
func (s *Signer) Sign(d *native.Dump) {
	for i := range d.Walks {
		s.markApp(&d.Walks[i])
	}
	cycles := s.deadlockKeys(d)
	for i := range d.Walks {
		w := &d.Walks[i]
		k, inCycle := cycles[w]
		if !inCycle || hasFailed(w) || StandsIn(d, w) {
			k = picker{Signer: s}.walkKey(d, w)
		}
		signed := k.signed()
		w.Signature, w.Fingerprint, w.Variant = signed.signature, "", variant.Of(w.RootCause(), s.Secrets)
		if !k.thin {
			w.Fingerprint = signed.fingerprint
		}
	}
}

// Fingerprint returns the stable hash of a signature.
func Fingerprint(signature string) string { return hashed(prefix, signature) }

// Once returns a fingerprint for a single report, from the facts that set it apart.
func Once(facts ...string) string { return hashed(oncePrefix, strings.Join(facts, "\x00")) }

// IsOnce reports whether a fingerprint came from Once.
func IsOnce(fingerprint string) bool { return strings.HasPrefix(fingerprint, oncePrefix) }

func hashed(prefix, text string) string {
	sum := sha256.Sum256([]byte(text))
	var buffer [len(oncePrefix) + 2*hashBytes]byte
	return string(hex.AppendEncode(append(buffer[:0], prefix...), sum[:hashBytes]))
}

// IsFailure reports whether something went wrong on the walk itself, as against
// a rule having taken an interest in it.
func IsFailure(w *native.Walk) bool {
	return hasFailed(w) || w.Deadlocked || w.Result != native.ResultNone
}

// StandsIn reports whether w is the first walk of a dump that tells of a failure
// but names no thread for it. Findings on the dump go to that walk, so it must
// bear the failure's signature: unrelated crashes have the same idle main thread.
func StandsIn(d *native.Dump, w *native.Walk) bool {
	isFailure := d.Event == native.EventCrash || d.Event == native.EventAssertion || d.Event == native.EventOOM
	return isFailure && w == &d.Walks[0] && !hasFailed(w) && d.Focus() == 0
}

func hasFailed(w *native.Walk) bool { return w.Failing || w.Exception.Type != "" }
