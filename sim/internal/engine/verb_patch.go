package engine

import (
	"encoding/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func (r *run) doPatch(verb *scenario.Patch, from origin) error {
	body, err := json.Marshal(verb.Merge)
	if err != nil {
		return from.pos.Errorf("%w", err)
	}
	return r.writeEach(verb.Target, write{pos: from.pos, verb: "patch", subresource: verb.Subresource, body: body})
}
