C     Fixed form: common blocks, equivalence, statement functions,
C     entries, alternate returns and computed jumps.
      BLOCK DATA
      IMPLICIT REAL*8 (A-H,O-Z)
      COMMON /TAB/ W(3), K
      DATA W /0.3D0,0.5D0,0.2D0/, K /2/
      END

      SUBROUTINE ACC(X,N,S,*)
      IMPLICIT REAL*8 (A-H,O-Z)
      DIMENSION X(N)
      SAVE T
      T = 0
      ENTRY MORE(X,N,S,*)
      DO 10 I=1,N
   10 T = T + X(I)**1.5
      S = T
      IF (N.GT.3) RETURN 1
      END

      REAL*8 FUNCTION LEGACY(X) BIND(C)
      IMPLICIT REAL*8 (A-H,O-Z)
      DIMENSION X(32), A(4,4), B(16), IW(32)
      COMPLEX*16 C(8)
      CHARACTER*8 NAME
      EQUIVALENCE (A,B), (B(1),C(1)), (IW(1),B(1))
      COMMON /TAB/ W(3), K
      SQ(P,Q) = P*P + DATAN2(Q,P)
      DO 5 I=1,16
    5 B(I) = SQ(X(I),X(I+16))
      IW(31) = 0
      IW(32) = 0
      NAME = 'AB'//'CD'
      CALL ACC(A(1,2),3,S,*20)
      CALL MORE(A(1,3),4,S,*20)
      S = 0
   20 GOTO (30,40) K
   30 S = -S
   40 IF (NAME(1:2).EQ.'AB') S = S*W(2)
      IF (S) 50,50,60
   50 STOP 'NEGATIVE'
   60 LEGACY = S*CDABS(C(2)*DCONJG(C(3))) + A(4,4) + DLOG10(A(1,1))
      END
