apiVersion: webapp.example.com/v1
kind: Guestbook
metadata:
  labels:
    app.kubernetes.io/name: guestbook
  name: guestbook-sample
spec:
  greeting: Hello
