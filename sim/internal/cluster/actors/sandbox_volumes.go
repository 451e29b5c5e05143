package actors

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/payload"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

const (
	// A token that is asked for this long, as every pod's own is, gets a year, for clients that never read it again.
	extendedTokenRequest, extendedTokenLife = 3607, 365 * 24 * 3600
	longestTokenUse                         = 24 * time.Hour
)

// errMissing says that a volume lacks an object or a key, which may yet come.
var errMissing = errors.New("a volume's source is missing")

// podVolumes is the volumes of one sandbox.
type podVolumes struct {
	sandbox *sandbox
	byName  map[string]*podVolume
	// tokens is by volume and path.
	tokens map[string]podToken
	// refreshAt is zero while nothing is out of date.
	refreshAt time.Time
	writes    int32
}

type podVolume struct {
	folder string
	// files is nil unless the kubelet fills the folder.
	files payload.Files
}

type podToken struct {
	text    string
	renewAt time.Time
}

func (v *podVolumes) refreshBy(moment time.Time) {
	if v.refreshAt.IsZero() || moment.Before(v.refreshAt) {
		v.refreshAt = moment
	}
}

func (v *podVolumes) refreshIfDue() (err error) {
	s := v.sandbox
	if !v.refreshAt.IsZero() && s.kubelet.queue.due(s.name, v.refreshAt) {
		_, err = v.refresh()
	}
	return err
}

// refresh brings each volume up to date. One whose source is missing stays as it is.
func (v *podVolumes) refresh() (complete bool, failure error) {
	s := v.sandbox
	v.refreshAt, complete = time.Time{}, true
	var changed []string
	for _, spec := range s.pod.Spec.Volumes {
		wrote, err := v.fill(&spec)
		var refusal notModelled
		switch {
		case errors.As(err, &refusal):
			s.kubelet.cluster.Unmodelled(fmt.Sprintf("%s, in the volume %s of the pod %s", refusal, spec.Name, s.name))
		case err != nil && !errors.Is(err, errMissing):
			failure = err
			v.refreshBy(time.Now())
		case wrote:
			changed = append(changed, spec.Name)
		}
		complete = complete && err == nil
	}
	if !v.refreshAt.IsZero() {
		s.kubelet.queue.due(s.name, v.refreshAt)
	}
	for _, c := range s.containers {
		if c.process != nil && slices.ContainsFunc(changed, func(volume string) bool { return mountsVolume(*c.spec, volume) }) {
			c.process.running.FilesChanged()
		}
	}
	return complete, failure
}

func (v *podVolumes) fill(spec *corev1.Volume) (wrote bool, err error) {
	s := v.sandbox
	if !slices.ContainsFunc(s.containers, func(c *container) bool { return mountsVolume(*c.spec, spec.Name) }) {
		return false, nil
	}
	files, err := v.project(spec)
	if err != nil {
		return false, err
	}
	volume := v.byName[spec.Name]
	if volume == nil {
		volume = &podVolume{}
		if volume.folder, err = v.folderOf(spec); err != nil {
			return false, err
		}
		v.byName[spec.Name] = volume
	}
	if files == nil || volume.files != nil && maps.Equal(files, volume.files) {
		return false, nil
	}
	v.writes++
	err = files.Swap(volume.folder, volume.files, int(v.writes))
	volume.files = files
	return true, onDisk(err)
}

// onDisk makes a failure of the real disk stop the run.
func onDisk(err error) error {
	if err == nil {
		return nil
	}
	var failure *fs.PathError
	if errors.As(err, &failure) {
		err = failure.Err
	}
	return notModelled("files that cannot be written (" + err.Error() + ")")
}

// folderOf returns a new folder or, for a claim, that of its PersistentVolume.
func (v *podVolumes) folderOf(spec *corev1.Volume) (folder string, err error) {
	s := v.sandbox
	claimName := ephemeral.VolumeClaimName(s.pod, spec)
	if spec.PersistentVolumeClaim != nil {
		claimName = spec.PersistentVolumeClaim.ClaimName
	} else if spec.Ephemeral == nil {
		folder, err = s.host.Runtime.NewFolder()
		return folder, onDisk(err)
	}
	claim := s.kubelet.claims.objects[name{s.name.namespace, claimName}]
	if claim == nil {
		return "", fmt.Errorf("persistentvolumeclaim %q not found", claimName)
	}
	disk := claim.UID
	if bound := s.kubelet.get(idOf(volumeKind, name{name: claim.Spec.VolumeName})); bound != nil {
		disk = bound.GetUID()
	}
	if s.disks[disk] == "" {
		s.disks[disk], err = s.host.Runtime.NewFolder()
	}
	return s.disks[disk], onDisk(err)
}

// project returns what the kubelet puts into a volume, or nil for one that is the pod's to fill.
func (v *podVolumes) project(spec *corev1.Volume) (payload.Files, error) {
	var (
		sources []corev1.VolumeProjection
		mode    *int32
	)
	switch {
	case spec.ConfigMap != nil:
		from := spec.ConfigMap
		mode, sources = from.DefaultMode, []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: from.LocalObjectReference, Items: from.Items, Optional: from.Optional}}}
	case spec.Secret != nil:
		from := spec.Secret
		mode, sources = from.DefaultMode, []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: from.SecretName}, Items: from.Items, Optional: from.Optional}}}
	case spec.DownwardAPI != nil:
		mode, sources = spec.DownwardAPI.DefaultMode, []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: spec.DownwardAPI.Items}}}
	case spec.Projected != nil:
		mode, sources = spec.Projected.DefaultMode, spec.Projected.Sources
	default:
		return nil, nil
	}
	files := payload.Files{}
	add := func(path, data string, own *int32) {
		files[filepath.Clean(path)] = payload.File{Data: data, Mode: fs.FileMode(ptr.Deref(cmp.Or(own, mode), corev1.ProjectedVolumeSourceDefaultMode))}
	}
	for _, source := range sources {
		var err error
		switch {
		case source.ConfigMap != nil:
			err = v.addKeys(podInput{kind: configMapKind, name: source.ConfigMap.Name, optional: source.ConfigMap.Optional}, source.ConfigMap.Items, add)
		case source.Secret != nil:
			err = v.addKeys(podInput{kind: secretKind, name: source.Secret.Name, optional: source.Secret.Optional}, source.Secret.Items, add)
		case source.DownwardAPI != nil:
			err = v.addFields(source.DownwardAPI.Items, add)
		case source.ServiceAccountToken != nil:
			var token string
			token, err = v.token(spec.Name, source.ServiceAccountToken)
			add(source.ServiceAccountToken.Path, token, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (v *podVolumes) addKeys(in podInput, items []corev1.KeyToPath, add func(path, data string, mode *int32)) error {
	data, found := v.sandbox.read(in.kind, in.name, true)
	required := !ptr.Deref(in.optional, false)
	if !found && required {
		return errMissing
	}
	if len(items) == 0 {
		for key, value := range data {
			add(key, string(value), nil)
		}
	}
	for _, item := range items {
		if value, has := data[item.Key]; has {
			add(item.Path, string(value), item.Mode)
		} else if required {
			return errMissing
		}
	}
	return nil
}

func (v *podVolumes) addFields(items []corev1.DownwardAPIVolumeFile, add func(path, data string, mode *int32)) (err error) {
	for _, item := range items {
		var value string
		if item.FieldRef != nil {
			value, err = v.sandbox.field(item.FieldRef.FieldPath)
		} else if item.ResourceFieldRef != nil {
			value, err = v.sandbox.resourceField(item.ResourceFieldRef, "")
		}
		if err != nil {
			return err
		}
		add(item.Path, value, item.Mode)
	}
	return nil
}

// token returns a token that is bound to the pod, and a new one when four fifths of its time have passed.
func (v *podVolumes) token(volume string, spec *corev1.ServiceAccountTokenProjection) (string, error) {
	s, key := v.sandbox, volume+"/"+spec.Path
	if !time.Now().Before(v.tokens[key].renewAt) {
		life := ptr.Deref(spec.ExpirationSeconds, 3600)
		request := &authenticationv1.TokenRequest{
			TypeMeta: metav1.TypeMeta{APIVersion: authenticationv1.SchemeGroupVersion.String(), Kind: "TokenRequest"},
			Spec: authenticationv1.TokenRequestSpec{
				ExpirationSeconds: &life,
				BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: podKind.Kind, Name: s.name.name, UID: s.pod.UID},
			},
		}
		if spec.Audience != "" {
			request.Spec.Audiences = []string{spec.Audience}
		} else if life == extendedTokenRequest {
			request.Spec.ExpirationSeconds = new(int64(extendedTokenLife))
		}
		issued, err := s.kubelet.send("create", accountKind, name{s.name.namespace, s.pod.Spec.ServiceAccountName}, "token", request)
		if err != nil {
			return "", err
		}
		v.tokens[key] = podToken{apiserver.Typed[authenticationv1.TokenRequest](issued).Status.Token, time.Now().Add(min(seconds(life)/5*4, longestTokenUse))}
	}
	v.refreshBy(v.tokens[key].renewAt)
	return v.tokens[key].text, nil
}

func (v *podVolumes) mounts(specs []corev1.VolumeMount, env environment) (mounts []cri.Mount, err error) {
	for _, spec := range specs {
		volume := v.byName[spec.Name]
		if volume == nil {
			return nil, fmt.Errorf("cannot find volume %q to mount into container", spec.Name)
		}
		claimed := slices.ContainsFunc(v.sandbox.pod.Spec.Volumes, func(given corev1.Volume) bool {
			return given.Name == spec.Name && given.PersistentVolumeClaim != nil && given.PersistentVolumeClaim.ReadOnly
		})
		mount := cri.Mount{Path: filepath.Join("/", spec.MountPath), Source: volume.folder, ReadOnly: spec.ReadOnly || claimed || volume.files != nil}
		if sub := cmp.Or(spec.SubPath, env.expand(spec.SubPathExpr)); sub != "" {
			if !filepath.IsLocal(sub) {
				return nil, fmt.Errorf("unable to provision SubPath `%s`: must be a relative path that does not contain '..'", sub)
			}
			if mount.Source, err = v.subPath(volume, sub); err != nil {
				return nil, onDisk(err)
			}
		}
		mounts = append(mounts, mount)
	}
	return mounts, nil
}

// subPath returns a part of a volume, which is a new folder if it was absent. Of the kubelet's files it is a copy, which no refresh reaches.
func (v *podVolumes) subPath(volume *podVolume, sub string) (path string, err error) {
	folder := volume.folder
	if volume.files != nil {
		if folder, err = v.sandbox.host.Runtime.NewFolder(); err != nil {
			return "", err
		}
		if err = volume.files.Write(folder); err != nil {
			return "", err
		}
	}
	path = filepath.Join(folder, sub)
	if _, err = os.Stat(path); err != nil {
		err = os.MkdirAll(path, 0o755)
	}
	return path, err
}
