package main

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/native"
)

// maxTableText is the longest line that "triage lines -" reads. The largest
// table of a real method takes under 1 MiB as hex.
const maxTableText = 16 << 20

func linesCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lines HEX",
		Args:  takes(1, 1),
		Short: "Decode an OpenJ9 line table",
		Long: `HEX is a whole J9MethodDebugInfo, header first, as bytes in memory order. Spaces are allowed.
With "-", each line of standard input is one table.`,
		Example: `  triage lines 110000000400030000000000802a15
  triage lines --pc 7 110000000400030000000000802a15
  triage lines --big-endian --format jsonl - < tables.txt`,
	}
	flags := cmd.Flags()
	pc := flags.Int("pc", 0, "print the line of the bytecode offset `N`")
	bigEndian := flags.Bool("big-endian", false, "the VM was big-endian, as on AIX and z/OS")
	uncompressed := flags.Bool("uncompressed", false, "the table is of the uncompressed version 0")
	format := flags.StringP("format", "f", "text", "`FORMAT` of the output: text or jsonl")
	offer(cmd, "format", "text", "jsonl")
	// There is nothing to clean up, so Ctrl-C may end it at once, even while it waits for input.
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		p := tablePrinter{parse: native.ParseLineTable, order: binary.LittleEndian, jsonl: *format == "jsonl"}
		switch {
		case !p.jsonl && *format != "text":
			return usageError(fmt.Sprintf("no format %q; write text or jsonl", *format))
		case *pc < 0:
			return usageError("--pc cannot be negative")
		case flags.Changed("pc"):
			p.pc = pc
		}
		if *bigEndian {
			p.order = binary.BigEndian
		}
		if *uncompressed {
			p.parse = native.ParseLineTableV0
		}
		if args[0] == "-" {
			return p.printEach(c)
		}
		table, err := p.decode(args[0])
		if err != nil {
			return fmt.Errorf("triage lines: %w", err)
		}
		return p.print(c.out, table)
	}
	return cmd
}

type tablePrinter struct {
	parse func([]byte, binary.ByteOrder) (native.LineTable, error)
	order binary.ByteOrder
	jsonl bool
	// pc is the offset to look up, if any.
	pc *int
}

// printEach prints the tables on standard input. A damaged one does not stop the rest.
func (p *tablePrinter) printEach(c *console) error {
	in := bufio.NewScanner(c.in)
	in.Buffer(nil, maxTableText)
	var status error
	number := 1
	for ; in.Scan(); number++ {
		text := strings.TrimSpace(strings.TrimPrefix(in.Text(), "\ufeff"))
		if text == "" {
			continue
		}
		if table, err := p.decode(text); err != nil {
			c.complain(fmt.Errorf("-:%d: %w", number, err))
			status = exitIncomplete
		} else if err := p.print(c.out, table); err != nil {
			return err
		}
	}
	if err := in.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("-:%d: the line is longer than %d MiB; give one table a line", number, maxTableText>>20)
	} else if err != nil {
		return fmt.Errorf("-:%d: %w", number, err)
	}
	return status
}

func (p *tablePrinter) decode(text string) (native.LineTable, error) {
	digits := strings.TrimPrefix(strings.Join(strings.Fields(text), ""), "0x")
	data, err := hex.DecodeString(digits)
	if errors.Is(err, hex.ErrLength) {
		return native.LineTable{}, fmt.Errorf("%d hex digits make no whole bytes", len(digits))
	} else if err != nil {
		return native.LineTable{}, fmt.Errorf("byte %d is not hex: %.8q", len(data), digits[2*len(data):])
	}
	return p.parse(data, p.order)
}

func (p *tablePrinter) print(w io.Writer, table native.LineTable) error {
	render := p.appendText
	if p.jsonl {
		render = p.appendJSON
	}
	_, err := w.Write(render(nil, table))
	return err
}

func (p *tablePrinter) appendText(out []byte, table native.LineTable) []byte {
	if p.pc != nil {
		if line, ok := table.Line(*p.pc); ok {
			return fmt.Appendln(out, line)
		}
		return append(out, "none\n"...)
	}
	out = fmt.Appendf(out, "count %d, compressed size %d\n   pc   line\n", table.Count(), table.CompressedSize())
	for _, e := range table.Entries() {
		out = fmt.Appendf(out, "%5d  %5d\n", e.PC, e.Line)
	}
	return out
}

func (p *tablePrinter) appendJSON(out []byte, table native.LineTable) []byte {
	out = fmt.Appendf(out, `{"count":%d,"compressed_size":%d,"entries":[`, table.Count(), table.CompressedSize())
	for i, e := range table.Entries() {
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "[%d,%d]", e.PC, e.Line)
	}
	out = append(out, ']')
	if p.pc != nil {
		out = fmt.Appendf(out, `,"pc":%d,"line":`, *p.pc)
		if line, ok := table.Line(*p.pc); ok {
			out = fmt.Append(out, line)
		} else {
			out = append(out, "null"...)
		}
	}
	return append(out, "}\n"...)
}
