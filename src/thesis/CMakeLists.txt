cotenant_library(thesis LINKS ct_workloads ct_experiment ct_bound ct_truth)
