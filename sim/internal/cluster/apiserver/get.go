package apiserver

import "net/http"

func (c *call) get() (*Response, error) {
	if _, err := c.askedRevision(c.Query.Get("resourceVersion")); err != nil {
		return nil, err
	}
	stored := c.stored()
	if stored == nil {
		return nil, c.notFound()
	}
	return c.show(http.StatusOK, stored)
}

// show answers with a stored object, as the request's path presents it.
func (c *call) show(status int, stored *entry) (*Response, error) {
	if stored.form != c.kind && c.kind.family.resource == events {
		stored = newEntry(stored.form, stored.object()) // so that no Event is kept twice for its writer's sake
	}
	shown, err := c.view(stored, c.kind)
	if err == nil && c.Subresource == "scale" {
		shown, err = shownScale(shown)
	}
	if err != nil {
		return nil, err
	}
	return c.respond(status, shown), nil
}
