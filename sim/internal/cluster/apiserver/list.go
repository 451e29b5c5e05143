package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"sort"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// cursor is what a continue token holds.
type cursor struct {
	// Revision is zero to go on from the present state, when the old one has expired.
	Revision int64  `json:"rv"`
	After    string `json:"after"`
}

func (c cursor) String() string { return base64.RawURLEncoding.EncodeToString(toJSON(c)) }

func (c *call) list() (*Response, error) {
	meta, entries, err := c.page()
	if err != nil {
		return nil, err
	}
	return c.respondList(meta, entries), nil
}

func (c *call) respondList(meta metav1.ListMeta, entries []*entry) *Response {
	return &Response{Status: http.StatusOK, Header: c.encoding.header(), Body: c.encoding.list(c.kind, meta, entries)}
}

// page returns the objects that the request selects, in the version that it names.
func (c *call) page() (meta metav1.ListMeta, page []*entry, err error) {
	options, selected, err := c.listOptions()
	if err != nil {
		return meta, nil, err
	}
	stored := c.collection(c.kind.family)
	from, err := c.pageStart(options, stored)
	if err != nil {
		return meta, nil, err
	}
	meta.ResourceVersion = formatRevision(from.Revision)
	var all []*entry
	if name, one := selected.fields.RequiresExactMatch(metav1.ObjectNameField); one && from.Revision == c.revision && c.kind.Namespaced == (c.Namespace != "") {
		if e := stored.get(c.Namespace, name); e != nil {
			all = []*entry{e}
		}
	} else {
		all = stored.listAt(c.Namespace, from.Revision)
	}
	rest := all[sort.Search(len(all), func(i int) bool { return all[i].key() > from.After }):]
	if err := c.convert(c.kind, rest...); err != nil {
		return meta, nil, err
	}
	for i, e := range rest {
		// A real server answers "any version" from its cache, in one piece.
		if options.Limit > 0 && int64(len(page)) == options.Limit && options.ResourceVersion != "0" {
			stored.paged = snapshot{namespace: c.Namespace, revision: from.Revision, entries: all}
			meta.Continue = cursor{Revision: from.Revision, After: rest[i-1].key()}.String()
			if selected.everything() {
				meta.RemainingItemCount = ptr.To(int64(len(rest) - i))
			}
			break
		}
		if view := e.in(c.kind); selected.matches(view) {
			page = append(page, view)
		}
	}
	return meta, page, nil
}

func (c *call) pageStart(options *internalversion.ListOptions, stored *collection) (cursor, error) {
	if options.Continue != "" {
		return c.resume(options, stored)
	}
	asked, err := c.askedRevision(options.ResourceVersion)
	if err != nil {
		return cursor{}, err
	}
	match := options.ResourceVersionMatch
	if exact := match == metav1.ResourceVersionMatchExact || match == "" && options.Limit > 0; !exact || asked == 0 {
		return cursor{Revision: c.revision}, nil
	}
	if asked < stored.horizon {
		return cursor{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	return cursor{Revision: asked}, nil
}

func (c *call) resume(options *internalversion.ListOptions, stored *collection) (from cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(options.Continue)
	if err == nil {
		err = json.Unmarshal(data, &from)
	}
	switch {
	case err != nil:
		return from, apierrors.NewBadRequest("invalid continue token: continue key is not valid: " + err.Error())
	case options.ResourceVersion != "" && options.ResourceVersion != "0":
		return from, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case from.Revision == 0:
		from.Revision = c.revision
	case from.Revision < stored.horizon && from.Revision != stored.paged.revision:
		expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
			"You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.")
		expired.ErrStatus.Continue = cursor{After: from.After}.String()
		return from, expired
	}
	return from, nil
}
