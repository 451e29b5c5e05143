package engine

import "github.com/ctrlsim/ctrlsim/sim/internal/scenario"

func (r *run) doSet(verb *scenario.Set) error {
	if err := r.services.Get(verb.Service).Configure(verb.Settings); err != nil {
		return err
	}
	// Afterwards, so that measures of the model's state see the change with this event.
	r.announce("set %s", verb.Service)
	return nil
}
