program foreign_module
  use built_by_gfortran
end program
