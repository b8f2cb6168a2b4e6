! Derived types, pointers and procedures as arguments.
module shapes
  implicit none

  type :: profile
    character(4) :: unit = "m"
    real(8) :: gain = 2
    logical :: active = .true.
    real(8), allocatable :: samples(:)
    character(:), allocatable :: label
  contains
    procedure :: energy
  end type

  type, extends(profile) :: damped_profile
    real(8) :: damping(2) = [0.5d0, 0.25d0]
  contains
    procedure :: energy => damped_energy
  end type

  type :: layer
    type(profile) :: sides(2)
    class(profile), allocatable :: core
    type(layer), pointer :: next => null()
    procedure(energy), pointer, nopass :: measure => null()
  end type

  ! Each copy is scaled, and each end is noted.
  type :: tracked
    real(8) :: value = 0
  contains
    procedure :: copy
    generic :: assignment(=) => copy
    final :: retire
  end type

  type :: owner
    type(tracked) :: part
    real(8), allocatable :: data(:)
  end type

  real(8) :: retired
  real(8), pointer :: kept(:) => null()

contains

  real(8) function energy(self)
    class(profile), intent(in) :: self
    energy = self%gain*sum(self%samples**2)*len_trim(self%unit)
  end function

  real(8) function damped_energy(self)
    class(damped_profile), intent(in) :: self
    damped_energy = self%profile%energy()*exp(-self%damping(1)) + self%damping(2)
  end function

  subroutine copy(to, from)
    class(tracked), intent(inout) :: to
    type(tracked), intent(in) :: from
    to%value = 1.5d0*from%value
  end subroutine

  impure elemental subroutine retire(self)
    type(tracked), intent(inout) :: self
    retired = retired + self%value**2
  end subroutine

  real(8) function deep_copies(x) result(total) bind(c)
    real(8) :: x(32)
    type(layer) :: a, b(3)
    type(profile), allocatable :: row(:)
    a%sides(1) = profile(samples=x(1:5), label="left")
    a%sides(2)%samples = x(6:9)*x(10)
    a%core = damped_profile(gain=x(11), samples=x(12:15), damping=x(16:17))
    a%measure => energy
    b = a
    a%core%samples = 0
    b(2)%sides(1)%samples = b(2)%sides(1)%samples*x(18)
    b(2:3) = b(1:2)
    row = [b(3)%sides, a%sides(2)]
    row = cshift(row, 1)
    total = b(1)%core%energy() + b(2)%measure(row(3))*len(row(3)%label) + 3*row(1)%energy()
  end function

  real(8) function polymorphism(x) result(total) bind(c)
    real(8) :: x(32)
    class(profile), allocatable :: p, q, many(:)
    class(*), allocatable :: anything
    allocate (damped_profile :: p)
    p%samples = x(1:6)
    allocate (q, mold=p)
    q%samples = x(7:9)
    allocate (many(2), source=p)
    p = profile(gain=x(10), samples=x(11:14))
    total = p%energy() + q%energy()*many(2)%energy()
    call move_alloc(q, p)
    select type (p)
    type is (damped_profile)
      total = total*p%damping(2)*x(15)
    end select
    deallocate (p)
    allocate (p)
    anything = x(16)*p%gain
    select type (anything)
    type is (real(8))
      total = total + anything**3
    end select
  end function

  real(8) function finalizers(x) result(total) bind(c)
    real(8) :: x(32)
    type(owner), allocatable :: a, b(:)
    retired = 0
    allocate (a, b(2))
    a%part%value = x(1)*x(2)
    a%data = x(3:6)
    b(2)%part%value = x(7)
    b(1) = a
    total = b(1)%part%value*sum(b(1)%data**2)
    deallocate (a, b)
    total = total + retired
  end function

  real(8) function linked_list(x) result(total) bind(c)
    real(8) :: x(32)
    type(layer), pointer :: head, node
    integer :: i
    head => null()
    do i = 1, 4
      allocate (node)
      node%sides(1)%samples = x(i::4)
      node%next => head
      head => node
    end do
    total = 0
    do while (associated(head))
      total = total/2 + head%sides(1)%energy()
      node => head%next
      deallocate (head)
      head => node
    end do
  end function

  ! What flang's runtime allocates is freed inside a request, and the other way round.
  subroutine renew_kept() bind(c)
    if (associated(kept)) deallocate (kept)
    allocate (kept(5), source=0.5d0)
  end subroutine

  real(8) function lasting_pointer(x) result(total) bind(c)
    real(8) :: x(32)
    total = sum(kept*x(1:5)**2)
    deallocate (kept)
    allocate (kept(0:2), source=x(6:8))
    total = total*kept(0)
  end function

  recursive real(8) function trapezoid(f, a, b, depth) result(area)
    real(8), external :: f
    real(8), intent(in) :: a, b
    integer, intent(in) :: depth
    if (depth == 0) then
      area = f(a)
      area = (b - a)*(area + f(b))/2
    else
      area = trapezoid(f, a, (a + b)/2, depth - 1)
      area = area + trapezoid(f, (a + b)/2, b, depth - 1)
    end if
  end function

  ! Several instances of one host are alive at once.
  recursive real(8) function nested_integral(x, outer, levels) result(area)
    real(8), intent(in) :: x(:)
    real(8), external :: outer
    integer, intent(in) :: levels
    real(8) :: rate
    rate = x(levels)**2
    if (levels > 1) then
      area = nested_integral(x, decay, levels - 1)
    else
      area = trapezoid(decay, 0d0, x(9), 1)
    end if
  contains
    recursive real(8) function decay(t)
      real(8), intent(in) :: t
      decay = exp(-rate*t)*outer(t/2)
    end function
  end function

  real(8) function internal_procedures(x) result(total) bind(c)
    real(8) :: x(32), calls
    calls = 0
    total = nested_integral(x, counted, 3)
    total = total*calls
  contains
    real(8) function counted(t)
      real(8), intent(in) :: t
      calls = calls + x(20)*t
      counted = 1 + x(21)*t
    end function
  end function

end module
