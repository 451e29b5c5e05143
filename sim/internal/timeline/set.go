package timeline

import (
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
)

var setVerb = &verb{Verb: scenario.Verb{
	Key: scenario.NewKey("set", scenario.StructOf(
		scenario.NewKey("service!", scenario.AText, "The name of a service that has a Go model."),
		scenario.NewKey("settings!", scenario.AnyMap, "The settings to change. All others keep their values."),
		scenario.OptionalKey,
	), "Changes the settings of a service's model."),
	Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action {
		service, given := r.Model(n.Get("service")), n.Get("settings")
		if scenario.Known(given) && len(given.Entries) == 0 {
			r.Fail(given, "settings is empty, so the step would change nothing")
		}
		return &Set{Service: service, Settings: scenario.SettingsAt(n, "settings")}
	},
}}

// Set gives a service's model new settings.
type Set struct {
	Service  string
	Settings scenario.Settings
}

func (s *Set) check(all *services.Services) error {
	return all.Get(s.Service).CheckSettings(s.Settings)
}

func (s *Set) do(e *attempt) error {
	if err := e.Services.Get(s.Service).Configure(s.Settings); err != nil {
		return err
	}
	// Afterwards, so that measures of the model's state see the change with this event.
	e.announce("set %s", s.Service)
	e.changed = true
	return nil
}
