// Package variant reduces a message to its shape: its words without its values.
// Under one fingerprint, shapes tell bugs apart.
//
// tokens.go cuts a message up, and words.go says which tokens are values. In
// doubt a token is a value, since one that is kept makes a known failure new.
// Baselines and histories store shapes, so what a message yields is a released
// format; TestShapes holds that line.
package variant

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/native"
)

const (
	// messageWords is enough to tell two checks apart. Further on, messages mostly quote data.
	messageWords = 12
	// findingWords has room for a signature, by which summarize names what it found.
	findingWords = 64
	// maxNullPointerBytes bounds a NullPointerException's account of the code.
	maxNullPointerBytes = 300
	// maxReadBytes bounds the work on a message that has few words.
	maxReadBytes = 64 << 10
	// secretBytes is how far past the last word a pattern for a secret may look.
	secretBytes = 128
)

const noEnumConstant = "No enum constant"

var builtIn = &mask.Masker{}

// Of returns the shape of a root cause's message. A nil masker has the built-in patterns.
func Of(root native.Cause, m *mask.Masker) string {
	message := root.Message
	if message == "" {
		return ""
	}
	m = cmp.Or(m, builtIn)
	switch class := root.Type[max(strings.LastIndexByte(root.Type, '.'), strings.LastIndexByte(root.Type, '/'))+1:]; class {
	case "OutOfMemoryError", "StackOverflowError":
		// The collector and the VM choose the words, and the signature has the resource.
		return ""
	case "UnknownHostException", "NoSuchFileException", "AccessDeniedException", "FileAlreadyExistsException", "DirectoryNotEmptyException", "NotDirectoryException":
		if strings.HasPrefix(root.Type, "java") {
			// The message is the host or the path.
			return ""
		}
	case "FileNotFoundException":
		if reason := strings.LastIndex(message, " ("); reason >= 0 && strings.HasSuffix(message, ")") {
			message = message[reason:]
		}
	case "URISyntaxException", "InvalidPathException":
		// The input follows the reason, with no quotes.
		message, _, _ = strings.Cut(message, ": ")
	case "IllegalArgumentException":
		if strings.HasPrefix(message, noEnumConstant) {
			return noEnumConstant
		}
	case "NullPointerException":
		if strings.HasPrefix(message, "Cannot ") && strings.HasSuffix(message, " is null") && len(message) <= maxNullPointerBytes {
			return withoutDigits(m.Text(message))
		}
	}
	return shaper{masker: m, limit: messageWords}.shape(message)
}

// withoutDigits keeps a helpful NullPointerException's quotes, which name code. Its numbers are indexes and slots.
func withoutDigits(message string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) || unicode.IsControl(r) {
			return -1
		}
		return r
	}, message)
}

// OfFinding returns the shape of the message of a finding of summarize. That
// is all that says what the finding is about, so names stay, quoted or not.
func OfFinding(message string, m *mask.Masker) string {
	unquoted := strings.NewReplacer(`"`, " ", "'", " ", "[", " ", "]", " ", "\n", " ", "<", "", ">", "", "=", " ").Replace(cmp.Or(m, builtIn).Text(message))
	shape, _ := shaper{limit: findingWords, keepsNames: true}.words(unquoted)
	return shape
}

type shaper struct {
	masker     *mask.Masker
	limit      int
	keepsNames bool
}

// shape masks only as much as the words came from, as a message can be a whole document.
func (s shaper) shape(message string) string {
	message = message[:min(len(message), maxReadBytes)]
	shape, rest := s.words(message)
	if used := message[:len(message)-max(0, len(rest)-secretBytes)]; shape != "" && s.masker.Text(used) != used {
		shape, _ = s.words(s.masker.Text(message))
	}
	return shape
}

// words returns the words of the first line that has any, and the text after them.
func (s shaper) words(text string) (shape, rest string) {
	var buffer [128]byte
	kept, count := buffer[:0], 0
	var before context
	for text != "" && count < s.limit {
		var t token
		t, text = nextToken(text)
		if word := s.wordOf(t, &before); word != "" {
			kept, count = append(append(kept, ' '), word...), count+1
		}
		if t.endsLine && count > 0 {
			break
		}
	}
	return string(kept[min(1, len(kept)):]), text
}
