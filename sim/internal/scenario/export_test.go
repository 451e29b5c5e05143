package scenario

var OpenValue = openValue

func (f *File) Root() *Node { return f.root }

// FromDocument does for one parsed document what Parse does for a file.
func (f *Format) FromDocument(root *Node, files Files) (*File, error) {
	return &File{format: f, root: root, files: files}, f.checkDocument(root)
}
