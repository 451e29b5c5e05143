namespace: guestbook-system
namePrefix: guestbook-
resources: [../crd, ../rbac, ../manager, ../webhook, ../certmanager]
