package scenario

var restartVerb = verb{
	key{"restart", structOf(
		key{"down", aSpan, "The time until a new manager starts."},
		key{"graceful", aBool, "Lets the manager shut down, instead of killing it."},
		optionalKey,
	), "Stops the manager and starts another."},
	(*reader).readRestart,
}

func (r *reader) readRestart(n *node) Action {
	return &Restart{Down: span(n.Get("down")), Graceful: flag(n.Get("graceful"))}
}
