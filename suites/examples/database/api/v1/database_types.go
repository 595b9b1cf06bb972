package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DatabaseSpec is what a user asks for.
type DatabaseSpec struct {
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
	// Version is the image's tag. It cannot go back.
	Version string `json:"version,omitempty"`
	// StorageGiB is the size of each member's claim. It cannot shrink.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	StorageGiB int64 `json:"storageGiB,omitempty"`
	// Settings become the environment of each member.
	Settings map[string]string `json:"settings,omitempty"`
}

// DatabaseStatus is what the operator has seen.
type DatabaseStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Members are the pods that clients may connect to.
	Members []string `json:"members,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Database is a replicated database.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec   DatabaseSpec   `json:"spec,omitempty"`
	Status DatabaseStatus `json:"status,omitempty"`
}

// DatabaseList is a list of databases.
//
// +kubebuilder:object:root=true
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}
