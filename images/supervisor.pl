# Process 1 of every room. It is Perl because Debian's base has no other language that can make a system call.
#
# stdin   the orders. After the first "usage" report, commands, one to a line: "send ID PORT HEX" and "close ID",
#         and for the step's stdin "type HEX" and "eof".
#         Its end means that depgap is done or dead, and the room ends with this process.
# stdout  the step's stdout and stderr.
# stderr  reports, one to a line: "ready", "usage NAME=VALUE ...", "exited STATUS", and for each connection
#         "sent ID", "received ID HEX" and "closed ID".
use strict;

my ($PIDFD_OPEN, $SET_DUMPABLE, $NO_HANG, $NOT_FOUND) = (434, 4, 1, 2);
my ($TICK_SECONDS, $PATIENCE_SECONDS) = (0.1, 600);
my ($SET_SECCOMP, $FILTER_MODE, $SET_FLAGS, $NO_BLOCK) = (22, 2, 4, 2048);
my ($prctl, $filter) = (shift, pack 'H*', shift);
my %listening;    # by port: the address that it is bound to, as /proc writes it
my %connections;  # by ID
my ($typed, $keyboard);  # the two ends of the step's stdin, if it has one

sub report { syswrite STDERR, "@_\n" or exit 1 }

sub slurp {
    open my $file, '<', $_[0] or return '';
    local $/;
    return <$file> // '';
}

sub sum {
    my $total = 0;
    $total += $_ for @_;
    return $total;
}

sub orders {
    local $/ = "\0";
    local $SIG{ALRM} = sub { exit 1 };
    alarm $PATIENCE_SECONDS;
    my @fields = map { scalar(<STDIN>) // exit 1 } 1 .. (<STDIN> // exit 1);
    alarm 0;
    chomp @fields;
    return @fields;
}

sub become {
    my ($environment, $argv) = @_;
    $typed ? open(STDIN, '<&', $typed) : open(STDIN, '<', '/dev/null');
    open STDERR, '>&', \*STDOUT;
    if (open my $score, '>', '/proc/self/oom_score_adj') { print $score 1000 }
    $SIG{$_} = 'DEFAULT' for qw(HUP INT QUIT PIPE TERM);
    umask 022;
    %ENV = map { split /=/, $_, 2 } @$environment;
    exec { $argv->[0] } @$argv;
    my $absent = $! == $NOT_FOUND;
    print STDERR "$argv->[0]: ", $absent ? 'command not found' : $!, "\n";
    exit($absent ? 127 : 126);
}

sub usage {
    my ($memory_limit, $whose_ports, @ignored_programs) = @_;
    opendir my $proc, '/proc' or die "/proc: $!\n";
    my @processes = map { "/proc/$_" } grep { /^\d+$/ && $_ != 1 } readdir $proc;
    my ($tasks, $kilobytes, $running, %unlinked, %open, %ignored) = (0, 0, 0);
    for my $process (@processes) {
        my $status = slurp("$process/status");
        $tasks += sum($status =~ /^Threads:\s+(\d+)/m);
        $running++ if $status =~ /^State:\s+[RDt]/m;
        # A JVM works in other threads than its first. Only a dialogue or a request is worth the cost of looking at each.
        if (($keyboard || %connections) && opendir my $threads, "$process/task") {
            $running += grep { /^\d/ && slurp("$process/task/$_/stat") =~ /\) [RDt] [^)]*$/ } readdir $threads;
        }
        $kilobytes += sum($status =~ /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/mg);
        opendir my $descriptors, "$process/fd" or next;
        my $is_ignored = grep { index(readlink("$process/exe") // '', "$_/") == 0 } @ignored_programs;
        for (readdir $descriptors) {
            my ($device, $inode, $links, $blocks) = (stat "$process/fd/$_")[0, 1, 3, 12] or next;
            ($is_ignored ? \%ignored : \%open)->{$inode} = 1 if -S _;
            $unlinked{"$device $inode"} = 512 * $blocks if -f _ && !$links;
        }
    }
    # Forks share pages, which the cheap sum counts many times over.
    if (1024 * $kilobytes > $memory_limit) {
        $kilobytes = sum(map { slurp("$_/smaps_rollup") =~ /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/mg } @processes);
    }
    # Reading the tables takes 10 ms even when they are empty, since the kernel searches those of the whole machine.
    my $has_sockets = %open || grep { slurp("/proc/net/$_") =~ /^TCP6?: inuse [1-9]/m } qw(sockstat sockstat6);
    %listening = map { hex $_->[1], $_->[0] } grep { $open{ $_->[2] } || $whose_ports eq 'all' && !$ignored{ $_->[2] } }
        map { /^\s*\d+: (\w+):(\w+) \S+ 0A (?:\S+\s+){5}(\d+)/ ? [$1, $2, $3] : () }
        map { split /\n/, slurp("/proc/net/$_") } $whose_ports eq 'none' || !$has_sockets ? () : qw(tcp tcp6);
    my $events = join '', map { slurp("/sys/fs/cgroup/$_") } qw(memory.events memory/memory.oom_control);
    my $refusals = join '', map { slurp("/sys/fs/cgroup/$_") } qw(pids.events pids/pids.events);
    report 'usage', "tasks=$tasks", "running=$running", 'memory=' . 1024 * $kilobytes, 'unlinked=' . sum(values %unlinked),
        'oom_kills=' . sum($events =~ /^oom_kill (\d+)/mg), 'refused_forks=' . sum($refusals =~ /^max (\d+)/mg),
        map { "port=$_" } keys %listening;
}

# Only to what listens in this room. The timeout keeps a server that accepts nothing from stalling this process.
sub connection_to {
    my ($port) = @_;
    my $bound = pack 'L*', map { hex } unpack '(A8)*', $listening{$port} // return;
    require Socket;
    # A socket on every IPv6 address usually takes IPv4 too, and a container may have no ::1.
    for my $address ($bound, $bound eq "\0" x 16 ? "\x7f\0\0\1" : ()) {
        my $peer = length $address == 4 ? Socket::pack_sockaddr_in($port, $address) : Socket::pack_sockaddr_in6($port, $address);
        socket my $socket, Socket::sockaddr_family($peer), Socket::SOCK_STREAM(), 0 or next;
        setsockopt $socket, Socket::SOL_SOCKET(), Socket::SO_SNDTIMEO(), pack 'l!l!', 0, 1e6 * $TICK_SECONDS;
        return $socket if connect $socket, $peer;
    }
    return;
}

sub hang_up {
    delete $connections{ $_[0] };
    report 'closed', $_[0];
}

sub obey {
    my ($command, $id, @arguments) = @_;
    if ($command eq 'send') {
        my ($port, $hex) = @arguments;
        my $socket = $connections{$id} = connection_to($port);
        $socket && defined send($socket, pack('H*', $hex), Socket::MSG_NOSIGNAL()) ? report('sent', $id) : hang_up($id);
    }
    hang_up($id) if $command eq 'close';
    local $SIG{PIPE} = 'IGNORE';
    syswrite $keyboard, pack('H*', $id) if $command eq 'type' && $keyboard;
    undef $keyboard if $command eq 'eof';
}

syscall(0 + $prctl, $SET_SECCOMP, $FILTER_MODE, pack('S x6 P', length($filter) / 8, $filter), 0, 0) == 0
    or die "cannot filter system calls: $!\n";
report 'ready';
my ($cwd, $memory_limit, $whose_ports, $ignored_programs, $has_input, $variables, @argv) = orders();
my @environment = splice @argv, 0, $variables;
chdir $cwd or die "cannot enter $cwd: $!\n";
if ($has_input) {
    pipe $typed, $keyboard or die "pipe: $!\n";
    fcntl $keyboard, $SET_FLAGS, $NO_BLOCK;  # a step that reads nothing must not stall this process
}

# The step has the same user. It may start only once it cannot trace this process or open its pipes.
pipe my $wait, my $release or die "pipe: $!\n";
my $step = fork // die "fork: $!\n";
if (!$step) {
    close $release;
    <$wait>;
    become(\@environment, \@argv);
}
syscall(0 + $prctl, $SET_DUMPABLE, 0, 0, 0, 0) == 0 or die "prctl: $!\n";
close $release;
undef $typed;

my $tick = $whose_ports eq 'none' ? $TICK_SECONDS : $TICK_SECONDS / 2;  # a server's audit waits for these looks
my $step_exit = syscall($PIDFD_OPEN, $step, 0);  # on a kernel without it, the next tick sees the exit
my ($until_tick, $commands) = ($tick, '');
while (1) {
    my $readable = '';
    vec($readable, $_, 1) = 1 for grep { $_ >= 0 } 0, $step_exit, map { fileno $_ } values %connections;
    (my $count, $until_tick) = select $readable, undef, undef, $until_tick;
    $readable = '' if $count <= 0;
    for my $id (grep { vec $readable, fileno $connections{$_}, 1 } keys %connections) {
        my $data;
        sysread($connections{$id}, $data, 32768) ? report('received', $id, unpack 'H*', $data) : hang_up($id);
    }
    if (vec $readable, 0, 1) {
        sysread STDIN, $commands, 65536, length $commands or exit 0;
        obey(split ' ', $1) while $commands =~ s/^(.*)\n//;
    }
    my $status;
    while ((my $ended = waitpid -1, $NO_HANG) > 0) {
        $status = $? & 127 ? 128 + ($? & 127) : $? >> 8 if $ended == $step;
    }
    next if $until_tick > 0 && !defined $status;
    $until_tick = $tick;
    usage($memory_limit, $whose_ports, split /:/, $ignored_programs);
    next if !defined $status;
    report 'exited', $status;
    exit 0;
}
