package actors

import (
	"fmt"
	"net/http"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// actor is what one model has of its own: a name, delays, and a client.
type actor struct {
	*informers
	name    string
	key     chance.Key
	delays  map[string]chance.Delay
	limiter limiter
}

// delay draws a named delay, the same each time for one object and round.
func (a *actor) delay(which string, n name, round int32) time.Duration {
	return a.delays[which].Draw(n.seed(a.key.With(which)).Int(int64(round)))
}

func (a *actor) refuse(format string, args ...any) {
	real := ""
	if len(Counterparts(a.name)) > 0 {
		real = "`cluster.controlPlane: real` runs Kubernetes' own controllers, and "
	}
	a.cluster.Unmodelled(fmt.Sprintf(format, args...) + fmt.Sprintf(" (%s`cluster.actors.%s: false` leaves this to the scenario)", real, a.name))
}

// get returns a stored object of any kind, or nil.
func (w *informers) get(id objectID) *unstructured.Unstructured {
	if obj := w.cluster.Get(id.resource, id.name.namespace, id.name.name); obj != nil {
		return &unstructured.Unstructured{Object: obj}
	}
	return nil
}

// fetch returns the Go form of a stored object that no store follows, or nil.
func fetch[S any](w *informers, kind *catalog.Kind, n name) *S {
	return apiserver.Typed[S](w.cluster.Get(kind.GroupResource(), n.namespace, n.name))
}

func (a *actor) send(verb string, kind *catalog.Kind, n name, subresource string, body any) (apiserver.Object, error) {
	request := &apiserver.Request{
		User: apiserver.Admin, Verb: verb, Resource: kind.GroupVersion().WithResource(kind.Resource),
		Namespace: n.namespace, Name: n.name, Subresource: subresource, ObjectOnly: true,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}, "User-Agent": {a.userAgent()}},
	}
	if verb == "patch" {
		request.Header.Set("Content-Type", string(types.MergePatchType))
	}
	if body != nil {
		request.Body = wire.Marshal(body)
	}
	if verb != "get" {
		a.spend()
	}
	a.writing = idOf(kind, n)
	response := a.cluster.Serve(a.name, request)
	a.writing = objectID{}
	if response.Unmodelled != "" {
		a.cluster.Unmodelled(response.Unmodelled)
	}
	return response.Object, response.Err
}

// userAgent is the name under which the real actor shows in managedFields.
func (a *actor) userAgent() string {
	switch a.name {
	case kubelet:
		return "kubelet"
	case scheduler:
		return "kube-scheduler"
	}
	return "kube-controller-manager"
}

func (a *actor) create(kind *catalog.Kind, obj metav1.Object) error {
	_, err := a.send("create", kind, name{namespace: obj.GetNamespace()}, "", obj)
	return err
}

// update writes an object or, if subresource is "status", its status.
func (a *actor) update(kind *catalog.Kind, obj metav1.Object, subresource string) error {
	_, err := a.send("update", kind, nameOf(obj), subresource, obj)
	return err
}

// setMetadata replaces one member of the metadata of obj, if obj is still current.
func (a *actor) setMetadata(kind *catalog.Kind, obj metav1.Object, member string, value any) error {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion(), member: value}}
	_, err := a.send("patch", kind, nameOf(obj), "", patch)
	return unlessGone(err)
}

func (a *actor) dropFinalizer(kind *catalog.Kind, obj metav1.Object, finalizer string) error {
	var rest []string
	for _, f := range obj.GetFinalizers() {
		if f != finalizer {
			rest = append(rest, f)
		}
	}
	if len(rest) == len(obj.GetFinalizers()) {
		return nil
	}
	return a.setMetadata(kind, obj, "finalizers", rest)
}

// remove deletes obj, and leaves its dependents to the garbage collector.
func (a *actor) remove(kind *catalog.Kind, obj metav1.Object) error {
	return a.removeWith(kind, obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

// removeWith deletes obj, and never another that has taken its name.
func (a *actor) removeWith(kind *catalog.Kind, obj metav1.Object, options metav1.DeleteOptions) error {
	options.Preconditions = metav1.NewUIDPreconditions(string(obj.GetUID()))
	_, err := a.send("delete", kind, nameOf(obj), "", options)
	return unlessGone(err)
}

func (a *actor) scale(kind *catalog.Kind, n name) (*autoscalingv1.Scale, error) {
	obj, err := a.send("get", kind, n, "scale", nil)
	return apiserver.Typed[autoscalingv1.Scale](obj), err
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// now is the time as an object holds it.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 3600 // later than any run ends, and far from overflow
	return time.Duration(min(int64(n), century)) * time.Second
}
