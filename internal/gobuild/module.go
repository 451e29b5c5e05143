package gobuild

// Module returns a folder of the cache that holds the files of a module, to build in.
func Module(files map[string]string) (dir string, err error) {
	c, err := userCache()
	if err != nil {
		return "", err
	}
	return c.folder("modules", files)
}
