resources: [manager.yaml]
images:
- {name: controller, newName: example.com/guestbook, newTag: latest}
