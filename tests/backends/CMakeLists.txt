warpfit_add_folders()
