package variant

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/native"
)

func shapeOf(message string) string {
	return Of(native.Cause{Type: "java.lang.IllegalStateException", Message: message}, nil)
}

// Baselines store these. A change to one makes users' known failures new.
func TestShapes(t *testing.T) {
	for message, want := range map[string]string{
		"":     "",
		"null": "",
		"Timed out after 30 seconds on db-2.example.com": "Timed out after on",
		"host is down":                                                            "host is down",
		"carrier":                                                                 "carrier",
		"post 17 has no title":                                                    "post has no title",
		"name must not be null":                                                   "name must not be null",
		`For input string: "late again"`:                                          "For input string",
		"can't find 'O'Neil' here":                                                "can't find here",
		`bad body "{"n":"x y"}" from caller`:                                      "bad body from caller",
		"expected:<a b> but was:<[c > d]>":                                        "expected but was",
		"Range [398, 2) out of bounds for length 2":                               "Range out of bounds for length",
		"size < 0 is wrong":                                                       "size is wrong",
		"Value cannot be null. (Parameter 'key')":                                 "Value cannot be null Parameter",
		"Invalid event: TASK_KILLED at RUNNING":                                   "Invalid event TASK_KILLED at RUNNING",
		"No such user: alice":                                                     "No such user",
		"Missing fields: name, street, city":                                      "Missing fields",
		"rejected Order(id=5, state=open) for user=bob today":                     "rejected Order for user today",
		"java.io.IOException: closed":                                             "java.io.IOException closed",
		"com.acme.api.v2.Cart cannot be cast to a.b.Item$Part":                    "com.acme.api.v2.Cart cannot be cast to a.b.Item$Part",
		"\nExpected: is <1>\n but: was <0>":                                       "Expected is",
		"too slow\nselect name from people":                                       "too slow",
		"注文17が見つかりません":                                                            "注文が見つかりません",
		"Überweisung 12 wurde abgelehnt":                                          "Überweisung wurde abgelehnt",
		"one two three four five six seven eight nine ten eleven twelve thirteen": "one two three four five six seven eight nine ten eleven twelve",
	} {
		if got := shapeOf(message); got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}

func TestSomeTypesHaveMessagesOfTheirOwnKind(t *testing.T) {
	for _, c := range []struct{ kind, message, want string }{
		{"java.net.UnknownHostException", "billing", ""},
		{"java.io.FileNotFoundException", "my notes (Permission denied)", "Permission denied"},
		{"java.net.URISyntaxException", "Illegal character in path at index 3: our old notes", "Illegal character in path at index"},
		{"java.lang.IllegalArgumentException", "No enum constant com.acme.Color.Green", "No enum constant"},
		{"java.lang.OutOfMemoryError", "GC overhead limit exceeded", ""},
		{"java.lang.NullPointerException", `Cannot invoke "String.length()" because "<local4>[2]" is null`, `Cannot invoke "String.length()" because "<local>[]" is null`},
		{"java.lang.NullPointerException", `no "cart" given`, "no given"},
	} {
		if got := Of(native.Cause{Type: c.kind, Message: c.message}, nil); got != c.want {
			t.Errorf("%s: %s gives %q, want %q", c.kind, c.message, got, c.want)
		}
	}
}

func TestValuesNeverChangeTheShape(t *testing.T) {
	values := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{1,12}(\.[0-9]+)?( ?(ms|s|seconds?|minutes?|bytes?|MB|items?))?`),
		rapid.StringMatching(`[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{12}|0x[0-9a-f]{4}|[0-9a-f]{8,40}|[a-z]{3,6}[-_][a-z0-9]{2,8}`),
		rapid.StringMatching(`(/[a-z0-9._]{1,8}){1,4}|C:(\\[A-Z][a-z]{1,6}( [A-Z][a-z]{1,6}){0,2}){1,3}|https://[a-z]{2,8}/[a-z?=&]{0,9}`),
		rapid.StringMatching(`localhost|[a-z]{2,8}(\.[a-z]{2,8}){1,3}(:[0-9]{2,5})?|[a-z]{2,8}@[a-z]{2,8}\.org|\[::1\]:80`),
		rapid.StringMatching(`2026-0[1-9]-1[0-9]T10:00:00Z|(Mon|Sat) (Jan|May|Oct) 05 10:00:00 (UTC|CEST|PST) 2026|1?[0-2]:30 [AP]M`),
		rapid.StringMatching(`"[a-zA-Z' ]{0,9}[a-z]"|'[a-zA-Z" ]{0,20}'|“[a-z ]{0,20}”|\[[a-z, ]{0,20}\]|<[a-z][a-z ]{0,20}>|\{[a-z:" ]{0,20}\}|null`),
	)
	rapid.Check(t, func(t *rapid.T) {
		message := fmt.Sprintf("cannot move %s to %s, as it is locked", values.Draw(t, "from"), values.Draw(t, "to"))
		if got := shapeOf(message); got != "cannot move to as it is locked" {
			t.Fatalf("%q gives %q", message, got)
		}
	})
}

func TestPlainWordsAreValuesWhereTheirPlaceSaysSo(t *testing.T) {
	for format, values := range map[string][]string{
		"Connection to %s refused":       {"db1", "postgres", "redis"},
		"cannot reach server %s in time": {"db-1", "alpha"},
		"Request ID: %s; try again":      {"17", "QWERTY", "shoes"},
		"job %s FAILED at once":          {"17", "3fa85f64-afa6", "3fa85f64-afab"},
		"upload %s file is late":         {"17", "9c1e", "/tmp/a", "/tmp/a1", `"a"`},
		"No row with key %s exists":      {"17", "shoes"},
		"Invalid UUID string: %s":        {"17", "hello big world"},
		"session %s expired":             {"17", "kqzmwpxa", "KJHGTA", "dGhpcyBpcw=="},
		"closed on %s already":           {"2026-10-01", "MONDAY"},
		"expected %s, got none":          {"1 argument", "2 arguments"},
		"cannot take %s as it is":        {`"a"`, `"a\" b c"`, `"C:\a\"`, "»a b c«", "‚a b c‘"},
		"用户%s不存在":                        {"“张三”", "【李四】", "（王五）"},
		"订单不存在：%s":                       {"17", "张三"},
	} {
		want := shapeOf(fmt.Sprintf(format, values[0]))
		for _, value := range values[1:] {
			if got := shapeOf(fmt.Sprintf(format, value)); got != want {
				t.Errorf("%s gives %q, want %q", value, got, want)
			}
		}
	}
}

func TestAShapeShowsNoSecret(t *testing.T) {
	if got := shapeOf("login failed, password: hunter was refused"); strings.Contains(got, "hunter") {
		t.Errorf("got %q", got)
	}
	own, err := mask.New([]string{`customer: (\w+) owes`})
	if err != nil {
		t.Fatal(err)
	}
	if got := Of(native.Cause{Type: "Oops", Message: "customer: Smith owes money"}, own); got != "customer owes money" {
		t.Errorf("got %q", got)
	}
}

func TestAFindingsShapeKeepsWhatItNames(t *testing.T) {
	for message, want := range map[string]string{
		"12 of java.lang.Error @ com.acme.S3Store.put < Api.post": "of java.lang.Error com.acme.S3Store.put Api.post",
		`rule "slow-query" fired 9 times in logs/a.log`:           "rule slow-query fired in",
		"500 requests are over budget":                            "request are over budget",
		"too many in v1:00ff: checkout":                           "too many in v1:00ff checkout",
	} {
		if got := OfFinding(message, nil); got != want {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}

func FuzzShape(f *testing.F) {
	f.Add(`a "b" [c <d> {e}] 'f' g=h (i): j, 注文「x」`)
	f.Add("\xff' \n(")
	f.Fuzz(func(t *testing.T, message string) {
		if shape := shapeOf(message); len(strings.Fields(shape)) > messageWords || strings.Contains(shape, "\n") || shape == "..." {
			t.Errorf("%q gives %q", message, shape)
		}
		OfFinding(message, nil)
	})
}

func BenchmarkShape(b *testing.B) {
	for b.Loop() {
		shapeOf("cart 123456 is closed")
	}
}
