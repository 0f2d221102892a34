# Ask and tell, and the rules that pick a winner. Simulations link this, so it starts no thread or process, touches no
# signal and prints nothing.
warpfit_module(tune_core USES warpfit_search warpfit_db warpfit_system warpfit_workload)
