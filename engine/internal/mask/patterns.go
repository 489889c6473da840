package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A pattern finds one kind of secret, which is its first group that matches.
type pattern struct {
	// hints has four letters, in either case, of which every match holds one.
	hints []string
	// fits, if set, looks more closely at a hint whose last letter is text[at].
	fits     func(text string, at int) bool
	compiled func() *regexp.Regexp
	// isHarmless, if set, lets a match stand. before is the part of the match in front of the value.
	isHarmless func(before, value string) bool
}

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const (
	// secretName is how the name of a secret ends, as in DB_PASSWORD or keyStorePassword.
	secretName = `(?:pass(?:word(?:s|_?confirmation|_?hash)?|wd|phrase|code)|(?:\b|_|store|key)pass|pwd|secret(?:_key_base)?|token|credentials?|` +
		`(?:api|access|account|secret|private|signing|encryption|master|license|subscription|app|auth|jwt|hmac|aes|shared)[-_.]?key)\d?`
	// quote may be escaped, as in JSON inside JSON.
	quote       = `(?:\\*["']|&quot;)`
	quotedValue = `\\+"([^"\\\n]*)|&quot;([^&\n]*)|"((?:[^"\\\n]|\\.)*)|'([^'\n]*)|\{([^{}"\n]*)\}`
	// bareValue has a comma or a bracket only where more follows.
	bareValue = `((?:[,()\[\]]?[^\s;&,"'<>()\[\]{}])+)`
)

var nameHints = []string{
	"pass", "pwd=", "pwd:", "pwd ", `pwd"`, "pwd'", `pwd\`, "pwd>", "pwd&", "pwd%", "secr", "toke", "cred",
	"pkey", "hkey", "ckey", "dkey", "ikey", "skey", "tkey", "ekey", "gkey", "nkey", "rkey", "_key", "-key", ".key",
}

const wordOpeners = " \t\n\"'=:(["

func atWordStart(prefixes ...string) (hints []string) {
	for _, opener := range wordOpeners {
		for _, prefix := range prefixes {
			hints = append(hints, string(opener)+prefix)
		}
	}
	return hints
}

var patterns = [...]pattern{
	{hints: []string{"te k"}, compiled: lazily(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.*?))(?:-----END|\z)`)},
	// A URL's password may itself hold "@", and "/" if it is no port. A long user with no password is a token.
	{hints: []string{"@"}, fits: endsCredentials, compiled: lazily(`://[^\s/:@"'<>]*:([^\s/"<>]+)@|://[\w.-]+:([a-zA-Z][\w+=/]*)@|://([\w.~%-]{20,})@|(?i:jdbc:oracle:\w+:)[\w$#]+/([^\s@]+)@`)},
	{hints: []string{"oriz"}, fits: followedBy("=:"), compiled: lazily(`(?i)authorization` + quote + `?\s*[:=]\s*\[?` + quote + `?(?:(?:basic|bearer|digest|negotiate|ntlm|token|apikey) +([\w.~+/=-]+)|([\w.~+/=-]{16,}))`)},
	{hints: []string{"bear"}, compiled: lazily(`(?i)\bbearer +([\w.~+/=-]{8,})`), isHarmless: func(_, value string) bool { return !looksRandom(value) }},
	{hints: []string{"cook"}, fits: followedBy("=:"), compiled: lazily(`(?i)\bcookie` + quote + `?\s*[:=]\s*\[?` + quote + `?([\w.-]+=[^\n"'\]]+)`)},
	{hints: []string{"sig=", "ure=", "nid=", "?key", "&key", "?cod", "&cod"}, compiled: lazily(`(?i)(?:[?&](?:sig|key|code|(?:x-\w+-)?signature)|, signature|\bjsessionid)=([\w%+/=.-]+)`), isHarmless: func(before, value string) bool {
		return slices.Contains([]string{"key=", "code=", " signature="}, strings.ToLower(before[1:])) && !looksRandom(value)
	}},
	// In a connection string, only a semicolon ends the value.
	{hints: nameHints, fits: followedBy("="), compiled: lazily(`(?i);(?:password|pwd)=([^;"'{\n][^;\n]*);`)},
	{hints: nameHints, fits: followedBy("=:"), compiled: lazily(`(?i)[\w.$-]*` + secretName + quote + `?[ \t]*(?:=>?|:)[ \t]*(?:` + quotedValue + `|` + bareValue + `)`), isHarmless: isNoSecret},
	{hints: nameHints, fits: isInFlag, compiled: lazily(`(?i)(?:^|[\s"'\[])--?[\w.-]*` + secretName + `(?:,? +|` + quote + `, ?)(?:` + quotedValue + `|([^\s"'\]-][^\s"'\]]*))`)},
	{hints: nameHints, fits: followedBy(">"), compiled: lazily(`(?i)<[\w:.-]*` + secretName + `>([^<]+)</`)},
	{hints: nameHints, fits: followedBy("%"), compiled: lazily(`(?i)` + secretName + `%3D((?:[\w.~+-]|%[013-9a-f]\w|%2[^6])+)`)},
	// A setting's name and its value, as two attributes or members.
	{hints: nameHints, fits: followedBy(",vV"), compiled: lazily(`(?i)` + secretName + quote + `(?:, ?` + quote + `| )value` + quote + `?(?:=|: ?)(?:` + quotedValue + `)`)},
	// A sentence, or SQL.
	{hints: []string{"swor", "phra", "d by"}, fits: isBeforeQuote, compiled: lazily(`(?i)\b(?:(?:password|passphrase)(?: is| was)?|identified by) (?:"([^"\n]+)"|'([^'\n]+)')`)},
	{hints: []string{"ken ", "ret ", "i ke"}, fits: isBeforeLongWord, compiled: lazily(`(?i)\b(?:token|secret|api key)(?: is| was| provided:?)? ['"]?([\w+/=-]{20,})`), isHarmless: hasNoDigit},
	{hints: []string{"curl", "mysq"}, compiled: lazily(`\bcurl [^\n]*?(?:-u|--user) ?['"]?[^\s:]+:([^\s'"]+)|\bmysql\w*(?: [^\n]*?)? -p([^\s"]+)`)},
	{hints: []string{"auth"}, fits: followedBy(":"), compiled: lazily(`"auth": ?"([\w+/=]{12,})"`)},
	{hints: []string{"hook"}, compiled: lazily(`(?:hooks\.slack\.com/services/\w+/\w+|discord\.com/api/webhooks/\d+)/([\w-]+)`)},
	// The tokens whose issuers give them a prefix, and JSON Web Tokens.
	{
		hints: []string{
			"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "pat_", "pat-", "xoxa", "xoxb", "xoxp", "xoxs", "akia", "asia", "aiza", "ya29", "_liv", "k_te", "hsec",
			"npm_", "pypi", "hvs.", "glsa", "glrt", "gldt", "sqp_", "squ_", "akcp", ".eyj",
		},
		compiled: lazily(`\b(?:gh[pousr]_\w{30,}|(?:github_|dckr_|sh)pat_[\w-]{26,}|gl(?:pat|rt|dt)-[\w-]{20,}|xox[abps]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|` +
			`ya29\.[\w-]{20,}|(?:[sr]k_(?:live|test)|whsec)_\w{16,}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{20,}|hvs\.[\w-]{24,}|glsa_\w{40,}|sq[pu]_[0-9a-f]{40}|AKCp\w{60,}|` +
			`eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]*)`),
	},
	// A prefix of three letters needs the sign before it to make a hint.
	{
		hints:      atWordStart("sk-", "hf_", "sg.", "oy2"),
		compiled:   lazily(`(?:^|[` + wordOpeners + `])(sk-[\w-]{30,}|hf_[A-Za-z0-9]{30,}|SG\.[\w-]{22}\.[\w-]{43}|oy2[a-z0-9]{43}\b)`),
		isHarmless: hasNoDigit,
	},
}

// isNoSecret knows the things that only sound like one. before is a name with its "=" or ":".
func isNoSecret(before, value string) bool {
	name := before[:strings.IndexAny(before, "\\\"'& \t=:")]
	lower, separator := strings.ToLower(name), strings.TrimSpace(before[len(name):])
	isClass := strings.Contains(name, ".") && unicode.IsUpper(rune(name[strings.LastIndexByte(name, '.')+1]))
	switch {
	case slices.Contains([]string{"null", "true", "false", "yes", "no", "none"}, strings.ToLower(value)):
		return true
	case strings.HasSuffix(lower, "publickeytoken"), strings.HasSuffix(lower, "cancellationtoken"), lower == "mdtoken":
		return true
	case name == "PWD", name == "OLDPWD":
		return strings.HasPrefix(value, "/")
	case separator != ":":
		return false
	}
	// An exception's class, a C++ scope, a parser's "unexpected token: x" and a JIT's "pass: 2".
	isProse := (strings.HasSuffix(lower, "token") || strings.HasSuffix(lower, "credentials")) && !strings.ContainsAny(name, "-_") || lower == "pass"
	return isClass || value[0] == ':' || isProse && !looksRandom(value)
}

func hasNoDigit(_, value string) bool { return !strings.ContainsAny(value, "0123456789") }

func looksRandom(value string) bool {
	return len(value) >= 20 || len(value) >= 8 && strings.ContainsAny(value, "0123456789")
}
