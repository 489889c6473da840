// Package assemble is what every reader needs to put a dump together: stacks of a
// bounded size (frames.go), attributes and problems (notes.go), and threads'
// states and which waits for which (waits.go). It keeps copies of text, as a part
// of a line would pin the reader's buffer.
package assemble
