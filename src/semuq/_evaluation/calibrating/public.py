from semuq._evaluation.calibrating import calibrate as calibrate
