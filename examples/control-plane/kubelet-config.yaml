apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 110
featureGates:
  CSINodeInfo: true
  RotateKubeletServerCertificate: true
