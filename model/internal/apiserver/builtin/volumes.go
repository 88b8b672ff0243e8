package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (p *problems) volumeSource(path *field.Path, source corev1.VolumeSource) {
	if types := chosen(source); len(types) > 1 {
		p.add(field.Forbidden(path.Child(types[1]), "may not specify more than 1 volume type"))
		return
	}
	switch {
	case source.EmptyDir != nil:
		p.forbidden(path.Child("emptyDir", "sizeLimit"), source.EmptyDir.SizeLimit != nil && source.EmptyDir.SizeLimit.Sign() < 0, "may not be negative")
	case source.Secret != nil:
		p.required(path.Child("secret", "secretName"), source.Secret.SecretName != "")
		p.mode(path.Child("secret", "defaultMode"), source.Secret.DefaultMode)
		p.items(path.Child("secret", "items"), source.Secret.Items)
	case source.ConfigMap != nil:
		p.required(path.Child("configMap", "name"), source.ConfigMap.Name != "")
		p.mode(path.Child("configMap", "defaultMode"), source.ConfigMap.DefaultMode)
		p.items(path.Child("configMap", "items"), source.ConfigMap.Items)
	case source.DownwardAPI != nil:
		p.mode(path.Child("downwardAPI", "defaultMode"), source.DownwardAPI.DefaultMode)
		p.downwardFiles(path.Child("downwardAPI", "items"), source.DownwardAPI.Items)
	case source.Projected != nil:
		p.projected(path.Child("projected"), source.Projected)
	case source.PersistentVolumeClaim != nil:
		p.required(path.Child("persistentVolumeClaim", "claimName"), source.PersistentVolumeClaim.ClaimName != "")
	case source.Ephemeral != nil:
		if at, template := path.Child("ephemeral", "volumeClaimTemplate"), source.Ephemeral.VolumeClaimTemplate; p.required(at, template != nil) {
			p.labels(at.Child("metadata", "labels"), template.Labels)
			p.claim(at.Child("spec"), &template.Spec)
		}
	case source.HostPath != nil:
		p.required(path.Child("hostPath", "path"), source.HostPath.Path != "")
		p.forbidden(path.Child("hostPath", "path"), stepsBack(source.HostPath.Path), "must not contain '..'")
		oneOfIfSet(p, path.Child("hostPath", "type"), source.HostPath.Type, corev1.HostPathUnset, corev1.HostPathBlockDev, corev1.HostPathCharDev,
			corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate, corev1.HostPathFile, corev1.HostPathFileOrCreate, corev1.HostPathSocket)
	case source.NFS != nil:
		p.required(path.Child("nfs", "server"), source.NFS.Server != "")
		p.forbidden(path.Child("nfs", "path"), !strings.HasPrefix(source.NFS.Path, "/"), "must be an absolute path")
	case source.CSI != nil:
		p.csi(path.Child("csi"), source.CSI)
	}
}

func (p *problems) csi(path *field.Path, source *corev1.CSIVolumeSource) {
	if at := path.Child("driver"); p.required(at, source.Driver != "") {
		p.subdomain(at, strings.ToLower(source.Driver))
		p.forbidden(at, len(source.Driver) > validation.DNS1123LabelMaxLength, "may not be more than 63 bytes")
	}
	if at, secret := path.Child("nodePublishSecretRef", "name"), source.NodePublishSecretRef; secret != nil && p.required(at, secret.Name != "") {
		p.subdomain(at, secret.Name)
	}
}

func (p *problems) claim(path *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	if len(spec.AccessModes) == 0 {
		p.add(field.Required(path.Child("accessModes"), "at least 1 access mode is required"))
	}
	for _, mode := range spec.AccessModes {
		oneOf(p, path.Child("accessModes"), mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	size, sized := spec.Resources.Requests[corev1.ResourceStorage]
	if at := path.Child("resources").Key("storage"); p.required(at, sized) && size.Sign() <= 0 {
		p.add(field.Invalid(at, size.String(), "must be greater than zero"))
	}
	p.subdomain(path.Child("storageClassName"), ptr.Deref(spec.StorageClassName, ""))
	oneOfIfSet(p, path.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
}

func (p *problems) projected(path *field.Path, volume *corev1.ProjectedVolumeSource) {
	const shortestToken, longestToken = 600, 1 << 32
	p.mode(path.Child("defaultMode"), volume.DefaultMode)
	files := sets.New[string]()
	keys := func(at *field.Path, name string, items []corev1.KeyToPath) {
		p.required(at.Child("name"), name != "")
		p.items(at.Child("items"), items)
		for _, item := range items {
			p.unique(path, item.Path, files)
		}
	}
	for i, source := range volume.Sources {
		switch at := path.Child("sources").Index(i); {
		case len(chosen(source)) > 1:
			p.add(field.Forbidden(at, "may not specify more than 1 volume type"))
		case source.Secret != nil:
			keys(at.Child("secret"), source.Secret.Name, source.Secret.Items)
		case source.ConfigMap != nil:
			keys(at.Child("configMap"), source.ConfigMap.Name, source.ConfigMap.Items)
		case source.DownwardAPI != nil:
			p.downwardFiles(at.Child("downwardAPI", "items"), source.DownwardAPI.Items)
			for _, item := range source.DownwardAPI.Items {
				p.unique(path, item.Path, files)
			}
		case source.ServiceAccountToken != nil:
			p.file(at.Child("serviceAccountToken"), source.ServiceAccountToken.Path, nil)
			if seconds := source.ServiceAccountToken.ExpirationSeconds; seconds != nil && (*seconds < shortestToken || *seconds > longestToken) {
				p.add(field.Invalid(at.Child("serviceAccountToken", "expirationSeconds"), *seconds, "must be from 10 minutes to 2^32 seconds"))
			}
		}
	}
}

func (p *problems) downwardFiles(path *field.Path, files []corev1.DownwardAPIVolumeFile) {
	for i, file := range files {
		at := path.Index(i)
		switch p.file(at, file.Path, file.Mode); {
		case (file.FieldRef == nil) == (file.ResourceFieldRef == nil):
			p.add(field.Invalid(at, file.Path, "must specify exactly one of: `fieldRef` or `resourceFieldRef`"))
		case file.FieldRef != nil:
			p.fieldRef(at.Child("fieldRef"), file.FieldRef, "metadata.annotations", "metadata.labels")
		default:
			p.required(at.Child("resourceFieldRef", "containerName"), file.ResourceFieldRef.ContainerName != "")
			p.resourceRef(at.Child("resourceFieldRef"), file.ResourceFieldRef)
		}
	}
}

func (p *problems) items(path *field.Path, items []corev1.KeyToPath) {
	for i, item := range items {
		p.required(path.Index(i).Child("key"), item.Key != "")
		p.file(path.Index(i), item.Path, item.Mode)
	}
}

// file checks one that the kubelet is to write into a volume.
func (p *problems) file(item *field.Path, name string, mode *int32) {
	p.required(item.Child("path"), name != "")
	p.descending(item.Child("path"), name)
	p.forbidden(item.Child("path"), strings.HasPrefix(name, "..") && !stepsBack(name), "must not start with '..'")
	p.mode(item.Child("mode"), mode)
}

func (p *problems) mode(path *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		p.add(field.Invalid(path, *mode, "must be from 0 to 0777; without a leading 0, the number is decimal"))
	}
}

func stepsBack(file string) bool { return slices.Contains(strings.Split(file, "/"), "..") }

func (p *problems) descending(path *field.Path, file string) {
	if strings.HasPrefix(file, "/") || stepsBack(file) {
		p.add(field.Invalid(path, file, "must be a relative path, and must not contain '..'"))
	}
}

// mounts checks a container's volumeMounts and volumeDevices.
func (p *problems) mounts(path *field.Path, container *corev1.Container, volumes []corev1.Volume) {
	find := func(name string) int {
		return slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == name })
	}
	paths, names := sets.New[string](), sets.New[string]()
	for i, mount := range container.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		if find(mount.Name) < 0 {
			p.add(field.NotFound(at.Child("name"), mount.Name))
		}
		if p.required(at.Child("mountPath"), mount.MountPath != "") && paths.Has(mount.MountPath) {
			p.add(field.Invalid(at.Child("mountPath"), mount.MountPath, "must be unique"))
		}
		paths.Insert(mount.MountPath)
		names.Insert(mount.Name)
		p.mountOptions(path.Child("volumeMounts"), mount, container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false))
	}
	for i, device := range container.VolumeDevices {
		at := path.Child("volumeDevices").Index(i)
		if found := find(device.Name); found < 0 {
			p.add(field.NotFound(at.Child("name"), device.Name))
		} else {
			p.forbidden(at.Child("name"), volumes[found].PersistentVolumeClaim == nil && volumes[found].Ephemeral == nil, "only a claim can be a block device")
		}
		p.unique(at.Child("name"), device.Name, names)
		p.unique(at.Child("devicePath"), device.DevicePath, paths)
		p.required(at.Child("devicePath"), device.DevicePath != "")
		p.forbidden(at.Child("devicePath"), stepsBack(device.DevicePath), "must not contain '..'")
	}
}

func (p *problems) mountOptions(path *field.Path, mount corev1.VolumeMount, privileged bool) {
	p.descending(path.Child("subPath"), mount.SubPath)
	p.descending(path.Child("subPathExpr"), mount.SubPathExpr)
	p.forbidden(path.Child("subPathExpr"), mount.SubPath != "" && mount.SubPathExpr != "", "may not be set together with subPath")
	propagation := ptr.Deref(mount.MountPropagation, corev1.MountPropagationNone)
	oneOf(p, path.Child("mountPropagation"), propagation, corev1.MountPropagationBidirectional, corev1.MountPropagationHostToContainer, corev1.MountPropagationNone)
	p.forbidden(path.Child("mountPropagation"), propagation == corev1.MountPropagationBidirectional && !privileged, "Bidirectional needs a privileged container")
	recursive := ptr.Deref(mount.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled)
	oneOf(p, path.Child("recursiveReadOnly"), recursive, corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyEnabled, corev1.RecursiveReadOnlyIfPossible)
	p.forbidden(path.Child("recursiveReadOnly"), recursive != corev1.RecursiveReadOnlyDisabled && (!mount.ReadOnly || propagation != corev1.MountPropagationNone),
		"needs readOnly, and no mountPropagation")
}
