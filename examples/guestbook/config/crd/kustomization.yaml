resources:
- bases/webapp.example.com_guestbooks.yaml
