package termtext

// A Style is the parameters of an ANSI graphic rendition sequence.
type Style string

// The styles keep to the eight basic colours, which follow the user's theme.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
	Alert   Style = "1;31"
)

// A Palette paints text if it is true.
type Palette bool

// Paint cleans s and wraps it in the style.
func (p Palette) Paint(style Style, s string) string {
	s = Clean(s)
	if !p || style == Plain || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}
