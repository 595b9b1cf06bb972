package kind

// Names that the API server and the storage controllers agree on.
const (
	ClaimProtection        = "kubernetes.io/pvc-protection"
	VolumeProtection       = "kubernetes.io/pv-protection"
	DefaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)
