package scenario

var setVerb = verb{
	key{"set", structOf(
		key{"service!", aText, "A service that has a model."},
		key{"settings!", anyMap, "The settings to change; the others stay."},
		optionalKey,
	), "Gives a service's model new settings."},
	(*reader).readSet,
}

func (r *reader) readSet(n *node) Action {
	service, given := r.model(n.Get("service")), n.Get("settings")
	if known(given) && len(given.Entries) == 0 {
		r.fail(given, "settings is empty, so the step would change nothing")
	}
	return &Set{Service: service, Settings: settings{given, "settings"}}
}
