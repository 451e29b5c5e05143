package apiserver

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// deleteCollection answers with the objects as they were before.
func (c *call) deleteCollection() (*Response, error) {
	meta, entries, err := c.page()
	if err != nil {
		return nil, err
	}
	if err := c.readDeleteOptions(); err != nil {
		return nil, err
	}
	whole := c.Request
	defer func() { c.Request = whole }()
	for _, e := range entries {
		one := *whole
		one.Name, c.Request = e.name, &one
		if _, _, err := c.deleteNamed(); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return c.respondList(meta, entries), nil
}
