package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// operator is the container that runs the main package, and its workload.
type operator struct {
	Kind, Namespace, Name string
	// Image has no tag, so that the scenario outlives a release, unless the user gave one.
	Image string

	container      corev1.Container
	serviceAccount string
}

// Ready is the field of the workload's status that counts its ready pods.
func (o *operator) Ready() string {
	if o.Kind == "DaemonSet" {
		return "numberReady"
	}
	return "readyReplicas"
}

// findOperator chooses among the install's containers. It gives nil for an
// install that has none, whose program runs outside the cluster.
func (p *project) findOperator(in *install, mainPackage, given string) (*operator, error) {
	all := in.containers()
	images := imagesOf(all)
	switch {
	case given != "":
		chosen := where(all, func(o *operator) bool { return o.Image == given || o.container.Image == given })
		if len(chosen) == 0 {
			return nil, input.Errorf("no container of the install has --%s %s; it has: %s", ImageFlag, given, cmp.Or(strings.Join(images, ", "), "none"))
		}
		chosen[0].Image = given
		p.tell(ImageFlag, given, "as given")
		return p.firstOf(chosen), nil
	case len(all) == 0:
		p.note("with no container to run in, the program runs outside the cluster as an administrator, as under `make run`: its RBAC and webhooks are not tested")
		return nil, nil
	case len(images) == 1:
		p.tell(ImageFlag, images[0], "the only one in the install")
		return p.firstOf(all), nil
	}
	_, variables := p.script("Makefile")
	for _, clue := range []struct {
		why  string
		fits func(*operator) bool
	}{
		{"ko builds it from the package", func(o *operator) bool { return o.Image == "ko://"+path.Join(p.module, mainPackage) }},
		{"it is the Makefile's IMG", func(o *operator) bool { return o.Image == repository(variables["IMG"]) }},
		{"it is named after the package", func(o *operator) bool {
			name := path.Base(mainPackage)
			return path.Base(o.Image) == name || strings.HasSuffix(o.Image, "-"+name)
		}},
		{"its container is named manager", func(o *operator) bool { return o.container.Name == "manager" }},
		{"it is named after the module", func(o *operator) bool { return path.Base(o.Image) == p.name }},
	} {
		if chosen := imagesOf(where(all, clue.fits)); len(chosen) == 1 {
			p.guess(ImageFlag, chosen[0], clue.why)
			p.note("no program runs in the containers of %s", strings.Join(where(images, func(image string) bool { return image != chosen[0] }), ", "))
			return p.firstOf(where(all, func(o *operator) bool { return o.Image == chosen[0] })), nil
		}
	}
	return nil, undecided("which image is built from "+mainPackage, ImageFlag, images)
}

// firstOf picks the container whose readiness stands for the operator's.
func (p *project) firstOf(containers []*operator) *operator {
	first := containers[0]
	if len(containers) > 1 {
		p.note("%d containers have the image %s, and the program runs in each; the samples wait for the %s %s", len(containers), first.Image, first.Kind, first.Name)
	}
	return first
}

func (in *install) containers() (all []*operator) {
	for _, o := range where(in.objects, isWorkload) {
		pod := as[appsv1.Deployment](o.Object).Spec.Template.Spec // every workload has it in the same place
		for _, container := range pod.Containers {
			all = append(all, &operator{
				Kind: o.GetKind(), Namespace: in.namespaceOf(o), Name: o.GetName(), Image: repository(container.Image),
				container: container, serviceAccount: cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default"),
			})
		}
	}
	return all
}

func (in *install) namespaceOf(o *object) string {
	return cmp.Or(o.GetNamespace(), in.Namespace, corev1.NamespaceDefault)
}

func imagesOf(containers []*operator) (images []string) {
	for _, o := range containers {
		images = append(images, o.Image)
	}
	return slices.DeleteFunc(distinct(images), func(image string) bool { return image == "" })
}

// repository drops an image's tag and digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}
