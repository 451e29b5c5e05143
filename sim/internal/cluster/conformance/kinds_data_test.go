//go:build envtest

package conformance

import "strings"

func init() {
	overLimit := strings.Repeat("x", 1<<20+1)
	for _, k := range []kindTrial{
		{
			kind: "ConfigMap", path: configMaps, least: "immutable: true, data: {a: b}",
			refused: []string{"data: {a/b: c}", "binaryData: {a: Yg==}", "data: {a: " + overLimit + "}"},
			frozen:  []string{"data: {a: c}", "immutable: false", "binaryData: {b: Yg==}"}, changes: []string{"metadata: {labels: {a: b}}"},
		},
		{
			kind: "Secret", path: secrets, least: "stringData: {a: b}",
			taken: []string{"data: {a: b3RoZXI=, c: ZA==}", "type: kubernetes.io/basic-auth, stringData: {password: p}"},
			refused: append(framed("type: kubernetes.io/%", "tls", "basic-auth", "ssh-auth", "service-account-token", "dockerconfigjson", "dockerconfigjson, stringData: {.dockerconfigjson: x}"),
				"stringData: {'a b': c}", "stringData: {a: "+overLimit+"}"),
			frozen: []string{"type: example.com/other"}, changes: []string{"stringData: {c: d}"},
		},
		{
			kind: "PersistentVolumeClaim", path: namespace + "/persistentvolumeclaims", least: "spec: {" + someStorage + "}",
			taken:    inSpec("dataSource: {kind: PersistentVolumeClaim, name: other}", "dataSourceRef: {apiGroup: example.com, kind: Backup, name: b}"),
			refused:  inSpec("accessModes: null", "accessModes: [Other]", "accessModes: [ReadWriteOncePod, ReadOnlyMany]", "resources: null", "resources: {requests: {storage: 0}}"),
			frozen:   inSpec("accessModes: [ReadWriteMany]", "resources: {requests: {storage: 2Gi}}", "volumeMode: Block"),
			changes:  inSpec("volumeName: v", "storageClassName: late"),
			statuses: []string{"phase: Bound"},
		},
		{
			kind: "PersistentVolume", path: "/api/v1/persistentvolumes", least: "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}",
			refused: inSpec("capacity: null", "accessModes: null", "hostPath: null", "hostPath: null, local: {path: /a}"),
			frozen:  inSpec("hostPath: {path: /b}", "volumeMode: Block"), changes: inSpec("capacity: {storage: 2Gi}"), statuses: []string{"phase: Available"},
		},
		{
			kind: "StorageClass", path: "/apis/storage.k8s.io/v1/storageclasses", least: "provisioner: example.com/disk", refused: []string{"provisioner: null"},
			frozen:  []string{"provisioner: example.com/other", "parameters: {a: b}", "reclaimPolicy: Retain", "volumeBindingMode: WaitForFirstConsumer"},
			changes: []string{"allowVolumeExpansion: true"},
		},
		{
			kind: "CSIDriver", path: "/apis/storage.k8s.io/v1/csidrivers", frozen: inSpec("attachRequired: false"),
			refused: inSpec("fsGroupPolicy: Other", "volumeLifecycleModes: [Other]", "tokenRequests: [{audience: a, expirationSeconds: 1}]"),
		},
		{
			kind: "CSIStorageCapacity", path: inNamespace("storage.k8s.io/v1", "csistoragecapacities"), least: "storageClassName: a",
			refused: []string{"storageClassName: null", "capacity: -1"}, frozen: []string{"storageClassName: b"}, changes: []string{"capacity: 1Gi"},
		},
		{
			kind: "VolumeAttachment", path: "/apis/storage.k8s.io/v1/volumeattachments", least: "spec: {attacher: example.com, nodeName: a, source: {persistentVolumeName: v}}",
			refused: inSpec("attacher: null", "nodeName: null", "source: null"), frozen: inSpec("nodeName: b"),
		},
	} {
		k.add()
	}
	add("kinds: PersistentVolumeClaim grows only if its class allows", func(c *pair) {
		const claims = namespace + "/persistentvolumeclaims"
		c.do(201, "POST", "/apis/storage.k8s.io/v1/storageclasses", "{metadata: {name: $ns}, provisioner: example.com/disk}")
		c.do(201, "POST", claims, "{metadata: {name: a}, spec: {storageClassName: $ns, "+someStorage+"}}")
		c.do(200, "MERGE", claims+"/a/status", "{status: {phase: Bound, capacity: {storage: 1Gi}}}")
		c.do(403, "MERGE", claims+"/a", "{spec: {resources: {requests: {storage: 2Gi}}}}")
		c.do(422, "MERGE", claims+"/a", "{spec: {resources: {requests: {storage: 1Mi}}}}")
		c.do(200, "MERGE", "/apis/storage.k8s.io/v1/storageclasses/$ns", "{allowVolumeExpansion: true}")
		c.eventually(200, "MERGE", claims+"/a", "{spec: {resources: {requests: {storage: 2Gi}}}}")
	})
}
