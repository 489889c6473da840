package junit

import (
	"bytes"
	"encoding/xml"
	"testing"
)

func TestWrite(t *testing.T) {
	var out bytes.Buffer
	err := Write(&out, "all", Suite{Name: "one", Cases: []Case{
		{Class: "c", Name: "passes"},
		{Class: "c", Name: "fails", File: "a.yaml", Line: 3, Outcome: Failed, Type: "error", Message: "a < b", Detail: "x\ny\n"},
	}}, Suite{Name: "two", Cases: []Case{
		{Class: "c", Name: "breaks", Outcome: Errored, Message: "no file"},
		{Class: "c", Name: "known", Outcome: Skipped, Message: "BUG-1", Detail: "[[ATTACHMENT|a.txt]]"},
	}})
	want := xml.Header + `<testsuites name="all" tests="4" failures="1" errors="1" skipped="1">
  <testsuite name="one" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="c" name="passes"></testcase>
    <testcase classname="c" name="fails" file="a.yaml" line="3">
      <failure type="error" message="a &lt; b"><![CDATA[x
y]]></failure>
    </testcase>
  </testsuite>
  <testsuite name="two" tests="2" failures="0" errors="1" skipped="1">
    <testcase classname="c" name="breaks">
      <error message="no file"></error>
    </testcase>
    <testcase classname="c" name="known">
      <skipped message="BUG-1"></skipped>
      <system-out><![CDATA[[\[ATTACHMENT|a.txt]]]]></system-out>
    </testcase>
  </testsuite>
</testsuites>
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}

func FuzzWrite(f *testing.F) {
	for _, seed := range []string{"]]></failure><failure>", "\x00\x1b\xff\uffff", "\xed\xa0\x80", `"'&`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var out bytes.Buffer
		c := Case{Class: s, Name: s, File: s, Outcome: Failed, Type: s, Message: s, Detail: s}
		if err := Write(&out, s, Suite{Name: s, Cases: []Case{c}}); err != nil {
			t.Fatal(err)
		}
		var doc struct {
			Failures []string `xml:"testsuite>testcase>failure"`
		}
		if err := xml.Unmarshal(out.Bytes(), &doc); err != nil || len(doc.Failures) != 1 {
			t.Errorf("read back %d failures and %v from\n%s", len(doc.Failures), err, &out)
		}
	})
}
