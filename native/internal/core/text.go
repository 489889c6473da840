package core

import "unicode/utf16"

// DecodeUTF16 decodes the characters of a Java or .NET string. An odd last byte is dropped.
func (c *Core) DecodeUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = c.Order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// DecodeLatin1 decodes the characters of a Java string that takes one byte for each.
func DecodeLatin1(data []byte) string {
	characters := make([]rune, len(data))
	for i, b := range data {
		characters[i] = rune(b)
	}
	return string(characters)
}
