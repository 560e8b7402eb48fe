"""Kernel machines that rank labels: Rank-SVM, Rank-CVM and their variants with a zero label."""
