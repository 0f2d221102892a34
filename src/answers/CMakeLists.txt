warpfit_module(answers USES warpfit_db warpfit_analysis warpfit_workload
               PRIVATE warpfit_backends warpfit_formats warpfit_measure warpfit_problems)
