# Starts the database servers of a step, and then becomes the step's command. It is Perl for the supervisor's reason.
#
#   servers.pl prepare NAME    makes the empty data folder that each attempt starts from
#   servers.pl run COMMAND...  follows DEPGAP_SERVICES, whose lines are percent-encoded words:
#       listen NAME PLACE      a port, or the path of a Unix socket
#       host HOST              a name that the certificate must cover
#       login USER PASSWORD    for MongoDB, whose handshake makes the server prove that it knows the password
#
# A server listens only on a socket of its own. Clients reach it through a relay, which ends TLS, reads the account and
# the database from the handshake, and creates them. So no setting of the project has to be guessed right.
use strict;
use Fcntl qw(LOCK_EX);
use Socket qw(:DEFAULT IPPROTO_TCP TCP_NODELAY);

my ($PREFIXES, $STATE) = ('/opt/depgap/servers', '/run/depgap/servers');
my ($START_SECONDS, $HANDSHAKE_READS, $NO_HANG) = (60, 6, 1);
my ($SSL_REQUEST, $GSS_REQUEST) = (80877103, 80877104);    # PostgreSQL's
my ($WITH_DATABASE, $WITH_SSL, $WITH_PLUGIN, $WITH_ATTRIBUTES) = (0x8, 0x800, 0x80000, 0x100000);    # MySQL's capability flags
my (%places, @hosts, %passwords, $name, $bin, $data, $socket, $database_in_use);

my @MYSQL = qw(--no-defaults --user=root --innodb-redo-log-capacity=8M --innodb-buffer-pool-size=64M --skip-log-bin
    --innodb-use-native-aio=OFF --innodb-doublewrite=OFF --innodb-flush-method=nosync --mysqlx=OFF --tls-version=
    --auto-generate-certs=OFF --lower-case-table-names=1);
my %SERVERS = (
    postgresql => {
        prepare => \&prepare_postgresql,
        command => sub {
            unlink "$data/postmaster.pid";
            not_as_root("$bin/postgres", '-D', $data, '-k', "$STATE/$name", qw(-F -p 5432 -N 300 -h), '');
        },
        is_ready => sub { !system "$bin/pg_isready", '-qh', "$STATE/$name", qw(-U postgres) },
        socket   => '.s.PGSQL.5432',
        greet    => \&greet_postgresql,
    },
    mysql => {
        prepare => sub { !system "$bin/mysqld", @MYSQL, "--datadir=$data", '--initialize-insecure' },
        command => sub { "$bin/mysqld", @MYSQL, "--datadir=$data", "--socket=$socket", '--skip-grant-tables' },
        greet   => \&greet_mysql,
    },
    redis => {
        command => sub { "$bin/valkey-server", '--dir', $data, '--unixsocket', $socket, qw(--port 0 --save), '' },
        inspect => \&accept_any_redis_login,
    },
    mongodb => {
        command => sub {
            "$bin/mongod", '--dbpath', $data, '--bind_ip', $socket,
                qw(--nounixsocket --wiredTigerCacheSizeGB 0.25 --journalCommitInterval 5 --quiet);
        },
        inspect => \&create_mongodb_user,
    },
);

sub choose {
    $name = shift;
    ($bin, $data) = ("$PREFIXES/$name/bin", "$STATE/$name/data");
    $socket = "$STATE/$name/" . ($SERVERS{$name}{socket} // 'socket');
    mkdir "$STATE/$name";
}

sub pause { select undef, undef, undef, shift }

sub spawn {
    my $child = fork // die "fork: $!\n";
    return $child if $child;
    $_[0]->();
    exit;
}

sub slurp {
    open my $file, '<', $_[0] or return '';
    local $/;
    return <$file> // '';
}

sub spill {
    open my $file, '>', $_[0] or die "$_[0]: $!\n";
    print $file $_[1];
}

# PostgreSQL refuses user 0, which in some Docker rooms is the only user, and has no privileges.
sub not_as_root { $> ? @_ : (qw(strace -qqo /dev/null -e trace=geteuid -e inject=geteuid:retval=1:when=1), @_) }

sub prepare_postgresql {
    my $initdb = "$bin/initdb";
    if (!$>) {    # initdb starts the `postgres` that lies beside it
        $initdb = '/tmp/initdb';
        system 'cp', "$bin/initdb", $initdb;
        spill('/tmp/postgres', join ' ', "#!/bin/sh\nexec", not_as_root("$bin/postgres"), '"$@"');
        chmod 0755, '/tmp/postgres';
        $ENV{LD_LIBRARY_PATH} = "$bin/../lib";
    }
    my @options = qw(--no-sync --auth=trust --username=postgres --encoding=UTF8 --wal-segsize=1);
    return !system not_as_root($initdb, '-D', $data, '-L', "$bin/../share", @options);
}

sub dial {
    socket my $connection, AF_UNIX, SOCK_STREAM, 0;
    return connect($connection, pack_sockaddr_un($_[0])) ? $connection : undef;
}

sub take {
    my ($from, $count, $bytes) = (@_, '');
    sysread($from, $bytes, $count - length $bytes, length $bytes) or hang_up() while length $bytes < $count;
    return $bytes;
}

sub copy {
    my ($from, $to, $inspect, $most_reads) = @_;
    for (my $reads = 0; sysread $from, my $bytes, 65536; $reads++) {
        $bytes = $inspect->($bytes) if $inspect && $reads < $most_reads;
        syswrite $to, $bytes or last;
    }
}

# Each connection's processes are a group. The pause lets the server's last words through TLS.
sub hang_up {
    pause(0.1);
    kill 'KILL', 0;
}

# Returns the plain side of a client that is about to start TLS.
sub decrypted {
    my ($client, $path, $encrypted) = (shift, "$STATE/tls-$$");
    socketpair my $plain, my $theirs, AF_UNIX, SOCK_STREAM, 0;
    unlink $path;
    spawn(sub {
        open STDIN,  '<&', $theirs;
        open STDOUT, '>&', $theirs;
        exec "$bin/openssl", qw(s_server -quiet -naccept 1 -cert), "$STATE/tls.pem", '-key', "$STATE/tls.key", '-unix', $path;
    });
    close $theirs;
    pause(0.003) until $encrypted = dial($path);
    spawn(sub { copy($client, $encrypted); shutdown $encrypted, 1 });
    spawn(sub { copy($encrypted, $client); hang_up() });
    return $plain;
}

# A pool's connections arrive together.
sub once {
    my ($key, $work) = @_;
    open my $done, '>>', "$STATE/$name/created" or die "$STATE: $!\n";
    flock $done, LOCK_EX;
    $key = unpack('H*', $key);
    return if slurp("$STATE/$name/created") =~ /^$key$/m;
    $work->();
    syswrite $done, "$key\n";
}

sub greet_postgresql {
    my $client = shift;
    my ($length, $code);
    while (($length, $code) = unpack 'NN', take($client, 8) and $code == $SSL_REQUEST || $code == $GSS_REQUEST) {
        syswrite $client, $code == $SSL_REQUEST ? 'S' : 'N';
        $client = decrypted($client) if $code == $SSL_REQUEST;
    }
    my $fields = take($client, $length - 8);
    my %asked = $fields =~ /([^\0]+)\0([^\0]*)\0/g;
    my ($user, $database) = map { '"' . s/"/""/gr . '"' } $asked{user}, $database_in_use = $asked{database} || $asked{user};
    my @orders = map { ('-c', $_) } "CREATE ROLE $user SUPERUSER LOGIN", "CREATE DATABASE $database OWNER $user";
    once("$user$database", sub { system "$bin/psql", '-Xqh', "$STATE/$name", qw(-U postgres), @orders }) if $asked{user};
    my $server = dial($socket) or hang_up();
    syswrite $server, pack('NN', $length, $code) . $fields;
    return $client, $server;
}

sub mysql_packet {
    my $header = unpack 'V', take($_[0], 4);
    return take($_[0], $header & 0xffffff);
}

sub send_mysql { syswrite $_[0], pack('V', $_[1] << 24 | length $_[2]) . $_[2] }

# Whoever the client says it is, the relay logs in as root, who has no password.
sub greet_mysql {
    my ($client, $number) = (shift, 2);
    my $server = dial($socket) or hang_up();
    send_mysql($client, 0, mysql_packet($server) =~ s/^.[^\0]*\0.{13}\K(..)/$1 | pack 'v', $WITH_SSL/ser);
    my $login = mysql_packet($client);
    if (unpack('v', $login) & $WITH_SSL) {
        ($client, $number) = (decrypted($client), 3);
        $login = mysql_packet($client);
    }
    my ($flags, $settings, undef, $proof, $rest) = unpack 'V a28 Z* C/a a*', $login;
    $database_in_use = $flags & $WITH_DATABASE && $rest =~ s/^([^\0]*)\0// ? $1 : '';
    my $create = 'CREATE DATABASE IF NOT EXISTS `' . $database_in_use =~ s/`/``/gr . '`';
    once($create, sub { system "$bin/mysql", qw(--no-defaults -uroot -S), $socket, '-e', $create }) if length $database_in_use;
    $flags = $flags & ~($WITH_SSL | $WITH_ATTRIBUTES) | $WITH_DATABASE | $WITH_PLUGIN;
    send_mysql($server, 1, pack 'V a28 Z* x Z* Z*', $flags, $settings, 'root', $database_in_use, 'caching_sha2_password');
    send_mysql($client, $number++, "\1\3") if length($proof) == 32;    # that plugin's "the password is right"
    send_mysql($client, $number, mysql_packet($server));
    return $client, $server;
}

# The default user takes any password, but only when it is named.
sub accept_any_redis_login {
    my ($bytes, $word) = (shift, qr/\$\d+\r\n[^\r]*\r\n/);
    my $login = "\$4\r\nAUTH\r\n\$7\r\ndefault\r\n\$3\r\nany\r\n";
    $bytes =~ s/\*[23]\r\n\$4\r\nAUTH\r\n(?:$word){1,2}/*3\r\n$login/i;
    $bytes =~ s/\$5\r\nHELLO\r\n$word\K\$4\r\nAUTH\r\n(?:$word){2}/$login/i;
    return $bytes;
}

sub bson_string { pack 'C Z* V/Z*', 2, @_ }

sub create_mongodb_user {
    my $bytes = shift;
    my ($user) = $bytes =~ /n,,n=([^,]+),r=/ or return $bytes;    # SCRAM's first message
    $user =~ s/=(2C|3D)/chr hex $1/ge;
    my $password = $passwords{$user} // $passwords{''} // return $bytes;
    for my $database ($bytes =~ /\x02\$?db\0.{4}([^\0]+)\0/sg) {
        my $fields = join '', bson_string(createUser => $user), bson_string(pwd => $password),
            pack('C Z* V x', 4, 'roles', 5), bson_string('$db' => $database);
        my $message = pack 'V4 V C V a* x', 26 + length $fields, 1, 0, 2013, 0, 0, 5 + length $fields, $fields;    # OP_MSG
        once("$database.$user", sub { my $server = dial($socket); syswrite $server, $message; take($server, 4) });
    }
    return $bytes;
}

# By the SQLSTATE of an error, which a program may well keep to itself.
sub note_absent_table {
    spill("$STATE/$name/lacks-tables", $database_in_use) if $_[0] =~ /\0C42P01\0|\xff..#42S02/s;
    return $_[0];
}

sub relay {
    my ($client, $server) = shift;
    setpgrp;
    $SIG{CHLD} = 'DEFAULT';
    $SIG{PIPE} = 'IGNORE';
    setsockopt $client, IPPROTO_TCP, TCP_NODELAY, 1;
    if (my $greet = $SERVERS{$name}{greet}) {
        ($client, $server) = $greet->($client);
    } else {
        recv $client, my $first, 3, MSG_PEEK;
        $client = decrypted($client) if $first =~ /^\x16\x03[\0-\3]/;
        $server = dial($socket) or hang_up();
    }
    spawn(sub { copy($client, $server, $SERVERS{$name}{inspect}, $HANDSHAKE_READS); shutdown $server, 1 });
    copy($server, $client, length $database_in_use ? \&note_absent_table : undef, 'inf');
    hang_up();
}

# Only on the loopback: in a room with a network, these servers would let anybody in.
sub listeners {
    my $place = shift;
    my @addresses = $place =~ m{^/} ? pack_sockaddr_un($place) : (
        (map { pack_sockaddr_in($place, inet_aton($_)) } '127.0.0.1', '127.0.1.1', grep { /^\d+(\.\d+){3}$/ } @hosts),
        pack_sockaddr_in6($place, Socket::IN6ADDR_LOOPBACK),
    );
    unlink $place if $place =~ m{^/};
    my @listeners;
    for my $address (@addresses) {
        socket my $listener, sockaddr_family($address), SOCK_STREAM, 0 or next;    # the kernel may lack IPv6
        push @listeners, $listener if bind($listener, $address) && listen($listener, SOMAXCONN);
    }
    return @listeners ? @listeners : die "cannot listen on $place: $!\n";
}

sub serve {
    my $watched = '';
    vec($watched, fileno $_, 1) = 1 for @_;
    $SIG{CHLD} = 'IGNORE';
    while (select my $readable = $watched, undef, undef, undef) {
        for my $listener (grep { vec $readable, fileno $_, 1 } @_) {
            accept my $client, $listener or next;
            spawn(sub { relay($client) });
        }
    }
}

# Leaves the server and its relay to process 1, so that the command has no children that it did not start.
sub start {
    open STDIN,  '<',  '/dev/null';
    open STDOUT, '>>', "$STATE/$name/log";
    open STDERR, '>&', \*STDOUT;
    chdir '/';
    setpgrp;
    %ENV = (PATH => '/usr/bin:/bin', LANG => 'C.UTF-8');    # the project's PGHOST or MYSQL_PWD is not meant for them
    -d $data or system('cp', '-r', "$PREFIXES/$name/empty", $data) == 0 or die "cannot copy the data folder\n";
    chmod 0700, $data;
    unlink $socket, "$socket.lock";
    my $server = spawn(sub { exec $SERVERS{$name}{command}->() or die "cannot start it: $!\n" });
    my $is_ready = $SERVERS{$name}{is_ready} // sub { 1 };
    until (dial($socket) && $is_ready->()) {
        exit 1 if waitpid $server, $NO_HANG;
        die "it did not answer within $START_SECONDS s\n" if time - $^T > $START_SECONDS;
        pause(0.02);
    }
    my @listeners = map { listeners($_) } @{ $places{$name} };
    spawn(sub { serve(@listeners) });
    spill("$STATE/$name/ready", '');
}

# For clients that check the certificate: OpenSSL's, Node's and PostgreSQL's.
sub make_certificate {
    my $names = join ',', map { (/^[\d.]+$|:/ ? 'IP' : 'DNS') . ":$_" } 'localhost', '127.0.0.1', '::1', @hosts;
    waitpid spawn(sub {
        open STDERR, '>>', "$STATE/$name/log";
        %ENV = ();
        exec "$bin/openssl", qw(req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost),
            '-addext', "subjectAltName=$names", '-keyout', "$STATE/tls.key", '-out', "$STATE/tls.pem";
    }), 0;
    spill("$STATE/trusted.pem", join '', map { slurp($_) } '/etc/ssl/certs/ca-certificates.crt', "$STATE/tls.pem");
    $ENV{SSL_CERT_FILE} = "$STATE/trusted.pem";
    $ENV{NODE_EXTRA_CA_CERTS} = $ENV{NODE_EXTRA_CA_CERTS} ? "$STATE/trusted.pem" : "$STATE/tls.pem";
    mkdir "$ENV{HOME}/.postgresql" and symlink "$STATE/trusted.pem", "$ENV{HOME}/.postgresql/root.crt";
}

if (shift eq 'prepare') {
    choose(shift);
    exit !($SERVERS{$name}{prepare} // sub { mkdir $data })->();
}
for (split /\n/, delete $ENV{DEPGAP_SERVICES}) {
    my ($order, $first, $second) = map { s/%(..)/chr hex $1/ger } split / /, $_, -1;
    push @{ $places{$first} }, $second if $order eq 'listen';
    push @hosts, $first if $order eq 'host';
    $passwords{$first} //= $second if $order eq 'login';
}
my @starting;
for (keys %places) {
    choose($_);
    unlink map { "$STATE/$name/$_" } qw(ready lacks-tables);
    push @starting, spawn(\&start);
}
make_certificate();
waitpid $_, 0 for @starting;
exit 1 if grep { !-e "$STATE/$_/ready" } keys %places;
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n";
