package actors_test

import "testing"

const mounting = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"

func TestAClaimIsKeptWhileAPodUsesIt(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod p", pod("", mounting))
		c.settle()
		c.expect("Pod p", condition("PodScheduled", "message"), `persistentvolumeclaim "data" is not bound`)
		c.create("PersistentVolumeClaim data", "spec: {"+oneGi+"}")
		c.settle()
		c.expect("Pod p", isReady, "True")
		c.remove("PersistentVolumeClaim data", "")
		c.settle()
		c.expect("PersistentVolume", phase, "Bound")
		c.remove("Pod p", "")
		c.settle()
		c.expectNames("PersistentVolumeClaim")
		c.expectNames("PersistentVolume")
	})
}

func TestAClaimTakesTheSmallestVolumeThatFits(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("PersistentVolumeClaim data", "spec: {storageClassName: '', "+oneGi+"}")
		c.settle()
		c.expect("PersistentVolumeClaim data", phase, "Pending")
		for name, size := range map[string]string{"small": "1Mi", "snug": "2Gi", "large": "9Gi"} {
			c.create("PersistentVolume "+name, "spec: {accessModes: [ReadWriteOnce], hostPath: {path: /a}, capacity: {storage: "+size+"}}")
		}
		c.settle()
		c.expect("PersistentVolumeClaim data", "{.spec.volumeName} {.status.capacity.storage}", "snug 2Gi")
		c.remove("PersistentVolumeClaim data", "")
		c.settle()
		c.expect("PersistentVolume", phase, "Available", "Available", "Released")
	})
}

func TestClassesDecideWhenAClaimIsBoundAndWhetherItGrows(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("StorageClass fast", "provisioner: example.com/disk, allowVolumeExpansion: true, volumeBindingMode: WaitForFirstConsumer")
		c.create("PersistentVolumeClaim data", "spec: {storageClassName: fast, "+oneGi+"}")
		c.create("PersistentVolumeClaim typo", "spec: {storageClassName: fats, "+oneGi+"}")
		c.settle()
		c.expect("PersistentVolumeClaim", phase, "Pending", "Pending")
		c.create("Pod p", pod("", mounting))
		c.settle()
		c.patch("PersistentVolumeClaim data", "spec: {resources: {requests: {storage: 3Gi}}}")
		c.settle()
		c.expect("PersistentVolumeClaim", phase+"{.status.capacity.storage}", "Bound3Gi", "Pending")
	})
}

func TestAFinishedPodStillHoldsItsClaim(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("PersistentVolumeClaim data", "spec: {"+oneGi+"}")
		c.create("Pod p", pod("", "restartPolicy: Never, "+mounting))
		c.settle()
		c.remove("PersistentVolumeClaim data", "")
		c.settle()
		c.expect("Pod p", phase, "Succeeded")
		c.expectNames("PersistentVolumeClaim", "data")
		c.remove("Pod p", "")
		c.settle()
		c.expectNames("PersistentVolumeClaim")
	})
}

func TestAPodAndItsEphemeralClaimDoNotWaitForEachOther(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Pod p", pod("", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {"+oneGi+"}}}}]"))
		c.settle()
		c.remove("Pod p", "propagationPolicy: Foreground")
		c.settle()
		c.expectNames("Pod")
		c.expectNames("PersistentVolumeClaim")
	})
}

func TestADelayedClaimGetsAVolumeThatSuitsItsPodsNode(t *testing.T) {
	const storage = "storageClassName: local, accessModes: [ReadWriteOnce]"
	simulate(t, nil, func(c *cluster) {
		c.create("StorageClass local", "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer")
		for node, size := range map[string]string{"a": "1Gi", "b": "2Gi"} {
			c.create("Node "+node, "metadata: {labels: {host: "+node+"}}")
			c.create("PersistentVolume on-"+node, "spec: {"+storage+", capacity: {storage: "+size+"}, local: {path: /data}, "+
				"nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: ["+node+"]}]}]}}}")
		}
		for _, name := range []string{"first", "second"} {
			c.create("PersistentVolumeClaim "+name, "spec: {"+storage+", resources: {requests: {storage: 1Gi}}}")
			c.create("Pod "+name, pod("", "nodeSelector: {host: b}, volumes: [{name: v, persistentVolumeClaim: {claimName: "+name+"}}]"))
			c.settle()
		}
		c.expect("PersistentVolumeClaim", "{.metadata.name} {.spec.volumeName}", "first on-b", "second ")
		c.expect("Pod", "{.metadata.name} "+phase, "first Running", "second Pending")
	})
}
