package engine

import (
	"fmt"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func (r *run) doDelete(verb *scenario.Delete, from origin) error {
	body := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"DeleteOptions","propagationPolicy":%q}`, verb.Propagation)
	return r.writeEach(verb.Target, write{pos: from.pos, verb: "delete", body: body})
}
