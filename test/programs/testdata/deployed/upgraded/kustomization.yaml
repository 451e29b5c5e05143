apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../../../controller/config]
images: [{name: ctrlsim-manager, newTag: next}]
