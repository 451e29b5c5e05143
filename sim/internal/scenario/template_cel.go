package scenario

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// inline deals with ${...} in CEL source, which has the params in scope anyway.
// It becomes a group in brackets or, inside a string, its value.
func (c *compiler) inline(n *Node) (*Node, error) {
	pieces, err := split(n.Text)
	if err != nil {
		return nil, n.Pos.Errorf("%w", err)
	}
	var out strings.Builder
	var quote quoting
	for _, piece := range pieces {
		switch {
		case !piece.isCEL:
			for i := range len(piece.text) {
				quote.read(piece.text[i])
			}
			out.WriteString(piece.text)
		case quote.mark == 0:
			fmt.Fprintf(&out, "(%s)", piece.text)
		default:
			p, err := c.params.compiler(expr.Scope{}).expression(n, piece.text)
			if err != nil {
				return nil, err
			}
			if !Known(p.value) || !p.value.Scalar() {
				return nil, n.Pos.Errorf("inside a CEL string, ${%s} must give text, a number or a duration from params alone", piece.text)
			}
			escaped := strconv.Quote(p.value.Text)
			out.WriteString(strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`))
		}
	}
	return &Node{Pos: n.Pos, Kind: yamldoc.Text, Text: out.String()}, nil
}
