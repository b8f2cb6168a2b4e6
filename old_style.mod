!mod$ v1 sum:2828dfb56a46b8f9
module old_style
integer(4),parameter::n=4_4
integer(4),volatile::order
interface
subroutine departures(x,zeros) bind(c)
real(8)::x(1_8:*)
real(8)::zeros(1_8:*)
end
end interface
contains
subroutine fill(x,a)
real(8)::x(1_8:*)
real(8)::a(1_8:4_8,1_8:4_8)
end
subroutine solve_upper(m,a,b)
integer(4)::m
real(8)::a(1_8:int(m,kind=8),1_8:*)
real(8)::b(1_8:*)
end
subroutine add_multiple(m,factor,u,v)
integer(4)::m
real(8)::factor
real(8)::u(1_8:*)
real(8)::v(1_8:*)
end
subroutine multiply(m,alpha,a,u,beta,v)
integer(4)::m
real(8)::alpha
real(8)::a(1_8:int(m,kind=8),1_8:*)
real(8)::u(1_8:*)
real(8)::beta
real(8)::v(1_8:*)
end
end
