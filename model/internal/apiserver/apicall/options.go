package apicall

import (
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// ListOptions reads the query of a list, a watch or the deletion of a collection.
func (c *Call) ListOptions() (metav1.ListOptions, error) {
	var options metav1.ListOptions
	err := metav1.Convert_url_Values_To_v1_ListOptions(&c.Query, &options, nil)
	if err == nil {
		_, err = labels.Parse(options.LabelSelector)
	}
	if err == nil {
		_, err = fields.ParseSelector(options.FieldSelector)
	}
	if err != nil {
		return metav1.ListOptions{}, apierrors.NewBadRequest(err.Error())
	}
	return options, nil
}

// DeleteOptions reads the body of a deletion, or its query if it has no body.
func (c *Call) DeleteOptions() (metav1.DeleteOptions, error) {
	var options metav1.DeleteOptions
	var err error
	if len(c.Body) > 0 {
		err = json.Unmarshal(c.Body, &options)
	} else {
		err = metav1.Convert_url_Values_To_v1_DeleteOptions(&c.Query, &options, nil)
	}
	if err != nil {
		return metav1.DeleteOptions{}, apierrors.NewBadRequest(err.Error())
	}
	return options, nil
}
