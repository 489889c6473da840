package classfile

import (
	"fmt"
	"testing"
)

const inlined = `SMAP
Till.kt
Kotlin
*S Kotlin
*F
+ 1 Till.kt
a/TillKt
2 Money Helpers.kt
*L
1#1,20:1
300#2,3:21
310:24,2
5#9:26
x#1:27
7#1:28,0
*E
*S KotlinDebug
*F
+ 1 Till.kt
*L
*L
8#1,2:21
*S JSP
*F
0 till.jsp
*L
1,40:1
*E
`

func TestSourceMap(t *testing.T) {
	m := parseSourceMap(inlined)
	for output, want := range map[int]string{
		4: "Till.kt:4", 21: "Till.kt:8", 22: "Till.kt:8", 23: "Money Helpers.kt:302", 25: "Money Helpers.kt:310", 26: ":0", 27: ":0", 28: ":0", 0: ":0",
	} {
		if file, line, _ := m.Written(output); fmt.Sprint(file, ":", line) != want {
			t.Errorf("line %d is %s:%d, want %s", output, file, line, want)
		}
	}
}

func FuzzSourceMap(f *testing.F) {
	f.Add(inlined, uint16(23))
	f.Fuzz(func(t *testing.T, text string, output uint16) {
		m := parseSourceMap(text)
		if file, line, found := m.Written(int(output)); found && (file == "" || line < 0) {
			t.Errorf("%q:%d", file, line)
		}
	})
}
