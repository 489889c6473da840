package source

import (
	"path/filepath"
	"strings"
	"testing"
)

const gitLabFile = `* @everyone
[Back end][2] @shop/back/java # by default
*.java
Cart.java @ada.l ada@example.engineering
!Generated*.java

^[Review] @@maintainer
Cart.*

[back END] @shop/net
*.cs
*.kt @everyone
`

func TestEachSectionAddsItsOwners(t *testing.T) {
	owners, err := ParseOwners(filepath.Join(t.TempDir(), "CODEOWNERS"), []byte(strings.ReplaceAll(gitLabFile, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"shop/Stock.java":        "@everyone @shop/back/java",
		"shop/Cart.java":         "@everyone @ada.l ada@example.engineering @@maintainer",
		"shop/GeneratedApi.java": "@everyone",
		"shop/Stock.cs":          "@everyone @shop/net",
		"shop/Stock.kt":          "@everyone",
	} {
		if got := owners.ofPath(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestABadOwnerIsNamedWithItsPlace(t *testing.T) {
	_, err := parseSections("# owners\n[Docs] nobody\n")
	if want := "line 2: invalid owner format 'nobody' at position 8"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzSections(f *testing.F) {
	f.Add(gitLabFile, "shop/Cart.java")
	f.Add("/ @all\n!/", "Cart.java")
	f.Fuzz(func(t *testing.T, text, path string) {
		sections, _ := parseSections(text)
		for _, s := range sections {
			for _, name := range s.ownersOf(path) {
				if !strings.Contains(text, name) {
					t.Errorf("the file has no owner %q", name)
				}
			}
		}
	})
}
