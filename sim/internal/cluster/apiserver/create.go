package apiserver

import (
	"encoding/binary"
	"errors"
	"net/http"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/storage/names"
)

func (c *call) create() (*Response, error) {
	obj, err := c.createBody()
	if err != nil {
		return nil, err
	}
	forgetSystemFields(obj)
	c.dropDoubledOwners(obj)
	if err := c.trackFields(obj, nil); err != nil {
		return nil, err
	}
	if obj, err = c.mutate(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(c.generateName(obj.GetGenerateName()))
	}
	for {
		created, err := c.insert(obj)
		if errors.Is(err, errRaced) {
			continue
		} else if err != nil {
			return nil, err
		}
		return c.show(http.StatusCreated, created)
	}
}

// createBody reads the options and the body of a POST.
func (c *call) createBody() (object, error) {
	var options metav1.CreateOptions
	if err := c.readQuery(&options); err != nil {
		return nil, err
	}
	if err := invalidOptions("CreateOptions", metavalidation.ValidateCreateOptions(&options)); err != nil {
		return nil, err
	}
	c.setWriteOptions(options.DryRun, options.FieldManager, options.FieldValidation)
	obj, err := c.decodeBody()
	if err != nil {
		return nil, err
	}
	return obj, c.checkNamespace(obj)
}

// insert stores a new object that has passed mutating admission.
func (c *call) insert(obj object) (*entry, error) {
	c.identify(c.kind, obj)
	if err := c.kind.model.prepare(obj, nil, "", world{c.Server}); err != nil {
		return nil, err
	}
	if err := c.validate(obj, nil); err != nil {
		return nil, err
	}
	if err := c.admit(admission.Create, obj, nil); err != nil {
		return nil, err
	}
	if obj.GetResourceVersion() != "" && obj.GetResourceVersion() != "0" && !c.dryRun {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	if existing := c.collection(c.kind.family).get(c.Namespace, obj.GetName()); existing != nil {
		if c.Verb != "create" {
			return nil, errRaced
		}
		exists := apierrors.NewAlreadyExists(c.kind.GroupResource(), obj.GetName())
		if obj.GetGenerateName() != "" {
			exists = apierrors.NewGenerateNameConflict(c.kind.GroupResource(), obj.GetName(), 1)
		}
		if existing.object().GetDeletionTimestamp() != nil {
			exists.ErrStatus.Message = "object is being deleted: " + exists.ErrStatus.Message
		}
		return nil, exists
	}
	return c.save(obj, nil)
}

func forgetSystemFields(obj object) {
	meta := metaOf(obj)
	obj.SetSelfLink("")
	meta.CreationTimestamp, meta.UID = metav1.Time{}, ""
	meta.DeletionTimestamp, meta.DeletionGracePeriodSeconds = nil, nil
}

// identify gives a new object its UID and creation time.
func (s *Server) identify(f *form, obj object) {
	obj.SetUID(s.newUID(f.family.resource.String() + "/" + obj.GetNamespace() + "/" + obj.GetName()))
	obj.SetCreationTimestamp(now())
}

// newUID draws by purpose, so that one more object does not change the UIDs of the others.
func (s *Server) newUID(purpose string) types.UID {
	key := s.options.Key.With("uid", purpose)
	key = key.Int(s.next(key))
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(key))
	binary.BigEndian.PutUint64(id[8:], uint64(key.Int(1)))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return types.UID(id.String())
}

// generateName returns a name that is free.
func (c *call) generateName(prefix string) string {
	// A real server's letters, which have no vowels and so spell no words.
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	key := c.options.Key.With("name/" + c.kind.family.resource.String() + "/" + c.Namespace + "/" + prefix)
	for {
		name := []byte(prefix[:min(len(prefix), names.MaxGeneratedNameLength)])
		draw := uint64(key.Int(c.next(key)))
		for range 5 {
			name = append(name, letters[draw%uint64(len(letters))])
			draw /= uint64(len(letters))
		}
		if c.collection(c.kind.family).get(c.Namespace, string(name)) == nil {
			return string(name)
		}
	}
}
