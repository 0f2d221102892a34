! Tunes step.toml on made-up times, in which BLOCK=64 is the quickest and is rejected.
program consumer
  use warpfit_runtime
  use warpfit_online
  implicit none
  type(warpfit_tuner) :: tuner
  type(warpfit_tuned) :: config
  integer :: step, block

  call tuner%open('step.toml', warpfit_device('Model 1', 'sm_90'), [warpfit_size('n', 100)], version='1', budget=5)
  do step = 1, 300
    config = tuner%next()
    block = config%get('BLOCK', -1)
    if (block == 64) then
      call tuner%fail('it diverged')
    else
      call tuner%report(10d0 + abs(block - 64))
    end if
  end do
  print '(a, i0, a, l1, a)', 'BLOCK=', block, ' done=', tuner%done(), tuner%error()
  call tuner%close()
end program
