package kubectl

import (
	"cmp"
	"errors"

	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Sync is an apply as a GitOps tool makes it: an object that is refused does not
// keep the others out, and is tried again.
type Sync struct {
	client *Client
	number int
	left   []scenario.Manifest
}

// NewSync returns one that has not been tried yet.
func (c *Client) NewSync(manifests []scenario.Manifest) *Sync {
	c.applies++
	return &Sync{c, c.applies, manifests}
}

// Try applies the objects that are not in yet, and gives the first refusal.
func (s *Sync) Try() error {
	var first error
	manifests := s.left
	s.left = nil
	err := s.client.applyAll(manifests, s.number, func(manifest scenario.Manifest, err error) error {
		if !errors.As(err, new(*NoEffect)) {
			return err
		}
		first, s.left = cmp.Or(first, err), append(s.left, manifest)
		return nil
	})
	return cmp.Or(err, first)
}
